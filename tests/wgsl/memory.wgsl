// Each entry point is run through dxshift and through naga's SPIR-V writer: see `cargo xtask wgsl`.
struct Part { flag: u32, pair: vec2u, list: array<vec3u, 3>, last: u32 }
struct Whole { count: u32, parts: array<Part, 5>, tail: array<vec2u> }
struct Settings { first: u32, narrow: mat3x2f, rows: array<vec4u, 4>, wide: mat3x3f }

@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@group(0) @binding(1) var<storage, read_write> whole: Whole;
@group(1) @binding(0) var<uniform> settings: Settings;

const TABLE = array(vec2u(3, 1), vec2u(4, 1), vec2u(5, 9), vec2u(2, 6), vec2u(5, 3), vec2u(8, 9));
override scale: u32 = 3;
var<private> calls = 10u;
var<private> seen: array<array<bool, 3>, 4>;
var<workgroup> tile: array<Part, 6>;
var<workgroup> total: atomic<i32>;

fn bump(part: ptr<function, Part>, at: u32) -> u32 {
    calls++;
    if at == 2 { return 7; }
    for (var i = 0u; i < 3; i++) {
        if i == at { (*part).list[i][at] += calls; return i; }
    }
    (*part).pair.y = at;
    return 100;
}

@compute @workgroup_size(4)
fn variables(@builtin(local_invocation_index) id: u32) {
    var parts = whole.parts;
    var sum = 0u;
    for (var i = 0u; i < 5; i++) {
        var copy = parts[i];
        var fresh: array<u32, 12>;
        fresh[i + id] += i;
        sum = sum * scale + bump(&copy, (i + id) % 4) + fresh[3] + TABLE[i + id % 2][id % 2];
        parts[4 - i] = copy;
        seen[i % 4][id % 3] = sum % 2 == 0;
    }
    let fixed = parts;
    out[id * 4] = sum & 0xffff;
    out[id * 4 + 1] = (fixed[id].list[id % 3].x + fixed[4 - id].pair.y + calls + u32(seen[id][1])) & 0xffff;
    out[id * 4 + 2] = arrayLength(&whole.tail) + (settings.rows[id][3 - id] & 0xffff);
    out[id * 4 + 3] = bitcast<u32>(settings.narrow[id % 3][id % 2]) ^ bitcast<u32>(settings.wide[id % 3].z);
}

@compute @workgroup_size(4)
fn workgroup_memory(@builtin(local_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    tile[id.x] = whole.parts[id.x];
    tile[4].list[1][id.x % 3] += u32(id.x < 3) * 0;
    atomicSub(&total, i32(id.x));
    workgroupBarrier();
    if id.x == 0 {
        let swapped = atomicCompareExchangeWeak(&total, -6, 4);
        out[8] = u32(swapped.exchanged) + u32(atomicMin(&total, -1));
    }
    whole.tail[id.x] = tile[5 - id.x].pair + workgroupUniformLoad(&tile[1].last) + groups.xy;
}

@compute @workgroup_size(16)
fn control_flow(@builtin(global_invocation_id) id: vec3u) {
    var sum = 0u;
    var i = 0u;
    loop {
        let twice = i * 2;
        switch (i + id.x) % 6 {
            case 0, 3: { continue; }
            case 1: { if i > 4 { break; } sum += 10; }
            default: { sum += 1; }
            case 5: { while sum % 4 != 0 { sum++; if sum > 90 { return; } } }
        }
        sum += 100;
        continuing {
            if twice > 2 { sum += twice; }
            i++;
            break if i > id.x / 2;
        }
    }
    out[id.x] = sum;
}
