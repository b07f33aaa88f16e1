"""The stated limits on input."""

MAX_IMAGE_BYTES = 30 * 1024 * 1024
MAX_PIXELS = 100_000_000
# Long strips of stacked screenshots are real; beyond this ratio a picture is a line or an attack.
MAX_ASPECT_RATIO = 100
# Spacers and rules are thinner than any ratio allows, yet cost nothing to decode.
MAX_SIDE_AT_ANY_RATIO = 2048
# Embedding is the slow step, so a crowd is cut to its largest faces.
MAX_FACES = 64
# Over half an hour at ten frames a second, which no real animated picture reaches.
MAX_ANIMATION_FRAMES = 20_000
# An animated WebP or AVIF has to be read into memory whole.
MAX_ANIMATION_BYTES = 200 * 1024 * 1024

MAX_VIDEO_BYTES = 4 * 1024**3
MAX_VIDEO_SECONDS = 4 * 3600.0
# 8K, with room for padding.
MAX_VIDEO_PIXELS = 8192 * 4352
