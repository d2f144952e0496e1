// A small mesh for each particle, which faces +Z. It is lit at its vertices.

#ifdef LIT
VARYING vec4 shading;
#endif
#if defined(LIT) || defined(CUTOUT)
VARYING vec2 texel;
#endif

#ifdef VERTEX
const int FLAPPING = 1;
const int SWIMMING = 2;
uniform mat4 unit_from_mesh;
uniform int animation;
in vec3 position;
in vec3 normal;
in vec3 detail;
in vec4 place;
in vec4 tint;
in vec4 third;
in vec4 fourth;

vec3 rotated(vec3 vector) {
    return vector + 2.0 * cross(third.xyz, cross(third.xyz, vector) + third.w * vector);
}

void main() {
    vec3 local = (unit_from_mesh * vec4(position, 1.0)).xyz;
    vec3 facing = normalize(mat3(unit_from_mesh) * normal);
    if (animation == FLAPPING) {
        // A wing turns about the body, and its tip lags.
        float span = abs(local.x);
        float angle = sign(local.x) * smoothstep(0.04, 0.12, span) * (0.15 + 0.65 * sin(fourth.x - 2.0 * span));
        mat2 flap = mat2(cos(angle), sin(angle), -sin(angle), cos(angle));
        local.xy = flap * local.xy;
        facing.xy = flap * facing.xy;
    } else if (animation == SWIMMING) {
        // A wave runs back along the body, and grows towards the tail.
        float back = 0.5 - local.z;
        local.x += (0.015 + 0.13 * back * back) * sin(fourth.x - 4.5 * back);
    }
    float radius = radius_of(place);
    vec3 point = place.xyz + rotated(local) * 2.0 * radius;
    gl_Position = clip_from_world * vec4(point, 1.0);
#ifdef LIT
    facing = rotated(facing);
    // A wing or a fin is seen from both sides.
    facing *= animation != 0 && dot(facing, towards_eye(point)) < 0.0 ? -1.0 : 1.0;
    shading = vec4(shade(point, facing, colour.rgb * tint.rgb, glow * tint.rgb, particle_shadow(place.xyz, radius)), colour.a * tint.a);
#endif
#if defined(LIT) || defined(CUTOUT)
    texel = detail.xy;
#endif
}
#elif defined(SHADOW)
void main() {
#ifdef CUTOUT
    if (picture_at(texel).a < LEAST_ALPHA) discard;
#endif
    pixel = vec4(0.0);
}
#else
void main() {
    vec4 picture = picture_at(texel);
#ifdef CUTOUT
    if (picture.a < LEAST_ALPHA) discard;
#endif
    pixel = blended(shading.rgb * picture.rgb, shading.a * picture.a);
}
#endif
