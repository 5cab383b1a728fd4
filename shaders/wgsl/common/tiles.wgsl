// Tiles of the raycast, each with the range of depths in which its rays can meet a brick.

const TILE = 8;

// A tile has two words, both raised with atomicMax from 0: the inverted bits of its near depth, then those of its far depth.
fn tile_word(tile: vec2i) -> i32 {
    return 2 * (tile.y * ((params.reference.size.x + TILE - 1) / TILE) + tile.x);
}
