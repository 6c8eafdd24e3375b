"""The nuScenes table layout, and its siblings: Lyft, T4 and TruckScenes."""
