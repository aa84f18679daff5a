"""The main job: `decide`, and the `Decision` that it returns."""
