"""The sources of pictures: real cameras, a folder, a video file and a simulator. Start at `camera.Camera`."""
