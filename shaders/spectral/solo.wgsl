// What team.wgsl comes to where one invocation owns a matrix.

fn synchronise() {}
fn team_max(lane: u32, mine: u32) -> u32 { return mine; }
