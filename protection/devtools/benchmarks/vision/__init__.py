"""The engine by itself: pictures, videos and copies."""
