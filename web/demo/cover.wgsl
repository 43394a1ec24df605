struct Corner {
    @builtin(position) position: vec4f,
    // From (0, 0) at the top left of the canvas to (1, 1) at its bottom right.
    @location(0) place: vec2f,
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Corner {
    let place = array(vec2f(0, 0), vec2f(2, 0), vec2f(0, 2))[index];
    return Corner(vec4f(mix(vec2f(-1, 1), vec2f(1, -1), place), 0, 1), place);
}
