"""HTTP Live Streaming: playlists and their segments."""
