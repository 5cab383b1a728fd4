// The camera, for every stage but the tracker, which writes it.

@group(0) @binding(1) var<uniform> camera: Camera;
