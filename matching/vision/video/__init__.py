"""Videos and animated pictures, searched in resumable pieces. See `Analyser.analyse_video`.

Only `results` and `appearances` are for the server; the rest runs in an analysis process.
"""
