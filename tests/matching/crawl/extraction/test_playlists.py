import pytest

from matching.crawl.extraction import UnreadableDocument, playlists
from matching.crawl.extraction.playlists import plan_dash, plan_hls

BASE = "http://site.test/v/"


def pieces(plan):
    return [(segment.url.removeprefix(BASE), segment.span) for segment in plan.segments]


def dash(inside, seconds=4):
    return plan_dash(
        f"""<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" mediaPresentationDuration="PT{seconds}S"><Period>
        <AdaptationSet mimeType="audio/mp4"><Representation id="a" bandwidth="99"/></AdaptationSet>
        <AdaptationSet mimeType="video/mp4">{inside}</AdaptationSet></Period></MPD>""".encode(),
        BASE + "x.mpd",
    )


def test_the_best_variant_that_is_not_wastefully_large_is_chosen():
    variants = [("RESOLUTION=640x360", "s"), ("RESOLUTION=1280x720", "m"), ("RESOLUTION=3840x2160", "l")]
    text = "".join(f"#EXT-X-STREAM-INF:BANDWIDTH=1,{info}\n{name}\n" for info, name in variants)
    assert plan_hls(f"#EXTM3U\n{text}".encode(), BASE).variant == BASE + "m"


def test_hls_headers_and_byte_ranges_are_planned_and_a_live_stream_is_not_whole():
    text = '#EXTM3U\n#EXT-X-MAP:URI="i"\n#EXTINF:1,\n#EXT-X-BYTERANGE:10@5\nf\n'
    text += "#EXTINF:1,\n#EXT-X-BYTERANGE:4\nf\n"
    plan = plan_hls(text.encode(), BASE)
    assert (pieces(plan), plan.whole) == ([("i", None), ("f", (5, 14)), ("f", (15, 18))], False)


def test_each_hls_segment_has_the_key_listed_before_it_and_its_number_as_the_default_iv():
    keys = ['METHOD=AES-128,URI="k"', 'METHOD=AES-128,URI="l",IV=0X1F', "METHOD=NONE"]
    text = "#EXTM3U\n#EXT-X-MEDIA-SEQUENCE:7\n" + "".join(
        f"#EXT-X-KEY:{key}\n#EXTINF:1,\nf\n" for key in keys
    )
    assert [segment.lock for segment in plan_hls(text.encode(), BASE).segments] == [
        playlists.Lock(BASE + "k", bytes(15) + b"\x07"),
        playlists.Lock(BASE + "l", bytes(15) + b"\x1f"),
        None,
    ]


@pytest.mark.parametrize(
    "key", ['SAMPLE-AES,URI="k"', 'AES-128,URI="k",KEYFORMAT="com.example.drm"', 'AES-128,URI="skd://k"']
)
def test_an_hls_stream_under_drm_is_refused(key):
    with pytest.raises(UnreadableDocument, match="encrypted_stream"):
        plan_hls(f"#EXTM3U\n#EXT-X-KEY:METHOD={key}\n#EXTINF:1,\nf\n".encode(), BASE)


@pytest.mark.parametrize(
    ("inside", "expected"),
    [
        (
            '<SegmentTemplate initialization="$RepresentationID$" media="$Number%02d$" duration="2"/>'
            '<Representation id="v"/>',
            ["v", "01", "02"],
        ),
        (
            '<Representation><SegmentTemplate media="t$Time$"><SegmentTimeline>'
            '<S t="5" d="2" r="1"/><S d="1"/>'
            "</SegmentTimeline></SegmentTemplate></Representation>",
            ["t5", "t7", "t9"],
        ),
        (
            '<Representation><SegmentList><Initialization sourceURL="i"/>'
            '<SegmentURL media="a"/></SegmentList>'
            "</Representation>",
            ["i", "a"],
        ),
        ("<BaseURL>d/</BaseURL><Representation><BaseURL>f.mp4</BaseURL></Representation>", ["d/f.mp4"]),
    ],
)
def test_each_way_of_listing_dash_segments_is_understood(inside, expected):
    assert [url for url, _ in pieces(dash(inside))] == expected


def test_a_manifest_cannot_ask_for_endless_segments(monkeypatch):
    monkeypatch.setattr(playlists, "MAX_SEGMENTS", 100)
    plan = dash('<SegmentTemplate media="$Number$" duration="1"/><Representation/>', seconds=10**12)
    assert (len(plan.segments), plan.whole) == (100, False)


@pytest.mark.parametrize(
    ("inside", "reason"),
    [
        ("", "no_video"),
        ("<ContentProtection/><Representation/>", "encrypted_stream"),
        ('<SegmentTemplate media="x" duration="0"/><Representation/>', "bad_manifest"),
    ],
)
def test_a_stream_that_cannot_be_searched_says_why(inside, reason):
    with pytest.raises(UnreadableDocument, match=reason):
        dash(inside)


def test_a_portrait_video_is_ranked_by_its_shorter_side():
    sizes = ("360x640", "720x1280", "1080x1920", "2160x3840")
    text = "".join(f"#EXT-X-STREAM-INF:BANDWIDTH=1,RESOLUTION={size}\n{size}\n" for size in sizes)
    assert plan_hls(f"#EXTM3U\n{text}".encode(), BASE).variant == BASE + "1080x1920"
    videos = "".join(
        '<Representation width="{}" height="{}"><BaseURL>{}</BaseURL></Representation>'.format(
            *size.split("x"), size
        )
        for size in sizes
    )
    assert pieces(dash(videos)) == [("1080x1920", None)]


@pytest.mark.parametrize(
    "periods",
    [
        [('start="PT0S"', "ad"), ('start="PT15S"', "film")],
        [('duration="PT15S"', "ad"), ("", "film")],
        [('start="PT0S"', "film"), ('start="PT85S" duration="PT15S"', "ad")],
        [('duration="PT30S"', "film"), ('duration="PT40S"', "ad"), ('duration="PT30S"', "film")],
    ],
)
def test_the_film_is_told_from_its_advertisements_however_periods_give_their_lengths(periods):
    inside = "".join(
        f'<Period {times}><AdaptationSet mimeType="video/mp4"><Representation><BaseURL>{name}</BaseURL>'
        "</Representation></AdaptationSet></Period>"
        for times, name in periods
    )
    plan = plan_dash(f'<MPD mediaPresentationDuration="PT100S">{inside}</MPD>'.encode(), BASE)
    assert pieces(plan) == [("film", None)]
