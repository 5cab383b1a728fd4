// The colour camera: its pixel formats and its view of the depth camera's points.

// In the order of the host's `PixelFormat`.
const RGB8 = 0u;
const BGR8 = 1u;
const RGBA8 = 2u;
const BGRA8 = 3u;
const Y8 = 4u;
const YUYV = 5u;
const UYVY = 6u;
const NV12 = 7u;
override PIXEL_FORMAT: u32 = RGB8;

// Holds one spare word after the image.
@group(0) @binding(12) var<storage, read> colour_words: array<u32>;

// The four bytes from any offset, each over 255.
fn colour_bytes(offset: u32) -> vec4f {
    let shift = (offset & 3u) * 8u;
    return unpack4x8unorm((colour_words[offset / 4u] >> shift) | (colour_words[offset / 4u + 1u] << (31u - shift) << 1u));
}

// BT.601, limited range.
fn yuv_to_rgb(y: f32, uv: vec2f) -> vec3f {
    let c = uv - 128.0 / 255.0;
    let chroma = vec3f(1.596027 * c.y, -0.391762 * c.x - 0.812968 * c.y, 2.017232 * c.x);
    return saturate(1.164384 * (y - 16.0 / 255.0) + chroma);
}

// Pixels outside the image give the nearest one inside.
fn load_rgb(position: vec2i) -> vec3f {
    let pixel = vec2u(clamp(position, vec2i(0), params.colour_sensor.size - 1));
    let stride = params.colour_stride_bytes;
    let row = pixel.y * stride;
    if PIXEL_FORMAT <= BGRA8 {
        let bytes = colour_bytes(row + pixel.x * select(3u, 4u, PIXEL_FORMAT >= RGBA8));
        return select(bytes.rgb, bytes.bgr, PIXEL_FORMAT == BGR8 || PIXEL_FORMAT == BGRA8);
    }
    if PIXEL_FORMAT == YUYV || PIXEL_FORMAT == UYVY {
        let bytes = colour_bytes(row + pixel.x / 2u * 4u);
        let yuyv = select(bytes, bytes.yxwz, PIXEL_FORMAT == UYVY);
        return yuv_to_rgb(select(yuyv.x, yuyv.z, pixel.x % 2u == 1u), yuyv.yw);
    }
    let y = colour_bytes(row + pixel.x).x;
    if PIXEL_FORMAT == Y8 {
        return vec3f(y);
    }
    let height = u32(params.colour_sensor.size.y);
    let half_stride = (stride + 1u) / 2u;
    let chroma = pixel.y / 2u * half_stride + pixel.x / 2u;
    if PIXEL_FORMAT == NV12 {
        return yuv_to_rgb(y, colour_bytes(height * stride + 2u * chroma).xy);
    }
    let u_at = height * stride + chroma;
    return yuv_to_rgb(y, vec2f(colour_bytes(u_at).x, colour_bytes(u_at + (height + 1u) / 2u * half_stride).x));
}

// How long after the depth's stamp the colour camera saw a point of the depth camera's frame.
fn colour_delay_s(point: vec3f) -> f32 {
    return params.colour_delay_s + row_delay_s(params.colour_sensor, point);
}

// That point in the colour camera's frame, at that time.
fn in_colour_camera(velocity: Twist, point: vec3f) -> vec3f {
    return transform(params.colour_from_depth, advance(velocity, -colour_delay_s(point), point));
}

// Its position in an image of the colour camera. Points behind the camera land outside.
fn colour_position(focal: vec2f, centre: vec2f, point: vec3f) -> vec2f {
    let position = distort(params.colour_sensor, point.xy / point.z) * focal + centre;
    return select(vec2f(-2.0), clamp(position, vec2f(-2.0), vec2f(1e5)), point.z > 1e-3);
}
