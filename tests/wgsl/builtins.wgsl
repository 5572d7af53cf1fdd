// Each entry point is run through dxshift and through naga's SPIR-V writer: see `cargo xtask wgsl`.
@group(0) @binding(0) var<storage, read_write> floats: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> words: array<vec4u>;
@group(0) @binding(2) var<storage, read> seeds: array<vec4u>;

var<private> next: u32;

fn put(value: vec4f) { floats[next] = value; next++; }
fn put_bits(value: vec4u) { words[next] = value; next++; }
fn hash(at: u32) -> vec4u {
    let mixed = (seeds[at] + vec4u(at, 17, 91, 333)) * 2654435761u;
    return (mixed ^ (mixed >> vec4u(15))) * 2246822519u;
}
fn number(at: u32) -> vec4f { return vec4f(hash(at) >> vec4u(24)) / 64 - 2.01; }

@compute @workgroup_size(8)
fn float_functions(@builtin(local_invocation_index) id: u32) {
    next = id * 64;
    let a = number(id); let b = number(id + 8); let c = number(id + 16);
    put(atan2(a, b)); put(asinh(a * 4)); put(acosh(abs(a) + 1.5)); put(atanh(a / 4 + 0.002));
    put(exp(a)); put(log(abs(a) + 2)); put(pow(abs(a), b)); put(radians(a) + degrees(b));
    put(sign(a) + step(a, b)); put(mix(a, b, c)); put(smoothstep(vec4f(-1), vec4f(2), c));
    put(vec4f(cross(a.xyz, b.xyz), distance(a, b))); put(normalize(a) * length(b.x));
    put(faceForward(a, b, c)); put(reflect(a, b)); put(refract(normalize(a), normalize(b), c.x));
    put(modf(a).fract); put(modf(a).whole); put(frexp(a * 100).fract); put(vec4f(frexp(a * 100).exp));
    put(ldexp(a, vec4i(b * 20))); put(a % b); put(round(a * 8) + trunc(b) + fract(c)); put(clamp(a, b, b + 1));
    put(quantizeToF16(round(a * 64))); put(select(a, b, a > c)); put(select(a, b, a.x <= c.x));
    put(unpack4x8snorm(hash(id).x)); put(unpack4x8unorm(hash(id).x));
    put(vec4f(unpack2x16snorm(hash(id).y), unpack2x16unorm(hash(id).z)));
    put_bits(vec4u(pack4x8snorm(a), pack4x8unorm(a), pack2x16snorm(a.xy), pack2x16unorm(a.zw)) & vec4u(0x7fffff));
    put_bits(vec4u(a * 3e9) >> vec4u(9)); put_bits(bitcast<vec4u>(vec4i(a * 3e9)) >> vec4u(9));
}

@compute @workgroup_size(8)
fn matrices(@builtin(local_invocation_index) id: u32) {
    next = id * 16;
    let m = mat4x4f(number(id), number(id + 1), number(id + 2), number(id + 3));
    var n = mat2x4f(number(id + 4), number(id + 5));
    n[id % 2][id % 4] = 5;
    put(m * number(9)); put(number(9) * m); put((m * n)[id % 2]); put(transpose(m)[id % 4]); put((n * 2 + n - 0.5 * n)[1]);
    put(vec4f(determinant(m), determinant(mat3x3f(m[0].xyz, m[1].xyz, m[3].yzw)), determinant(transpose(n) * n), 1));
}

fn put_halves(value: vec4u) { put_bits(value >> vec4u(16)); put_bits(value & vec4u(0xffff)); }
fn put_signed(value: vec4i) { put_halves(bitcast<vec4u>(value)); }

@compute @workgroup_size(8)
fn integer_functions(@builtin(local_invocation_index) id: u32) {
    next = id * 64;
    let a = hash(id); let b = hash(id + 8) >> vec4u(31, 28, 20, 3); let s = bitcast<vec4i>(a); let t = vec4i(b) - 1;
    put_halves(a / b); put_halves(a % b); put_signed(s / t); put_signed(s % t); put_signed(s / -7);
    put_signed((vec4i(-2147483647) - vec4i(b & vec4u(1))) / t);
    put_halves(a << (b % 32)); put_signed(s >> (b % 32)); put_signed(abs(s) + sign(t)); put_signed(clamp(s, t, t + 9));
    put_halves(countLeadingZeros(b) + 64 * countTrailingZeros(b)); put_halves(countOneBits(a) + reverseBits(b));
    put_signed(firstLeadingBit(t)); put_halves(firstLeadingBit(b) ^ firstTrailingBit(a));
    put_halves(extractBits(a, id * 5, 32 - id * 3)); put_signed(extractBits(s, id * 5, 32 - id * 4));
    put_halves(insertBits(a, b, id * 5, 32 - id * 3)); put_signed(unpack4xI8(a.x)); put_halves(unpack4xU8(a.y));
    put_halves(vec4u(pack4xI8(s), pack4xU8(a), pack4xI8Clamp(t - 200), pack4xU8Clamp(b)));
    put_halves(vec4u(dot(a, b), dot4U8Packed(a.x, a.y), u32(dot4I8Packed(a.x, a.y)), u32(all(a > b)) + u32(any(s < t))));
}
