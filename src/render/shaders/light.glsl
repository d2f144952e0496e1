// Shadows, lighting and blending, for every program of the LIT pass.

#define OPAQUE 0
#define ALPHA 1
#define ADDITIVE 2
// The values of FINISH, as in the look's field.
#define CLOTH 1
#define GLASS 4
#define WOOD 5
#define JELLY 6

uniform vec4 light_position[LIGHTS];
uniform vec4 light_colour[LIGHTS];
uniform vec4 light_cone[LIGHTS];
uniform vec4 light_attenuation[LIGHTS];
uniform vec3 ambient;
uniform vec3 sky[3]; // Below the horizon, at it, and straight above.
uniform mat4 shadow_from_world;
uniform float shadow_texel; // Metres, or 0 if no light casts a shadow.
uniform sampler2D shadow_map;
uniform sampler2D scenery_shadow_map;
// The same for one point of the sky.
uniform mat4 sky_from_world;
uniform vec4 sky_point; // The way to it, and the metres in a texel.
uniform sampler2D sky_map;
uniform float occlusion;

uniform vec4 colour;
uniform vec3 glow;
uniform float shine;
uniform float gloss;
uniform float roughness;
uniform float metal;

// The four texels of a map that are around a place.
vec4 depths_around(sampler2D map, vec2 place) {
    ivec2 texel = ivec2(place);
    return vec4(texelFetch(map, texel, 0).r, texelFetch(map, texel + ivec2(1, 0), 0).r,
        texelFetch(map, texel + ivec2(0, 1), 0).r, texelFetch(map, texel + ivec2(1, 1), 0).r);
}

// Percentage-closer filtering of four such tests. It fades to 1 at the edge of the map.
float filtered(vec4 passed, vec2 place, vec3 at) {
    vec3 inside = min(at, 1.0 - at);
    float edge = min(min(inside.x, inside.y), inside.z + 0.05);
    vec2 along = fract(place), rows = mix(passed.xz, passed.yw, along.x);
    return edge < 0.005 || inside.z < 0.0 ? 1.0 : mix(1.0, mix(rows.x, rows.y, along.y), min(edge * 20.0, 1.0));
}

vec2 place_in(sampler2D map, vec3 at) {
    return clamp(at.xy, 0.004, 0.996) * vec2(textureSize(map, 0)) - 0.5;
}

// The fraction of the first light that reaches a point. `lift` is a bias towards the light, in metres,
// against shadow acne.
float shadow_factor(vec3 point, float lift) {
    if (SHADOW_MAPS == 0) return 1.0;
    vec3 to_light = (LAMPS & 1) == 1 ? normalize(light_position[0].xyz - point) : light_position[0].xyz;
    vec4 seen = shadow_from_world * vec4(point + to_light * lift, 1.0);
    vec3 at = seen.xyz / seen.w * 0.5 + 0.5;
    vec2 place = place_in(shadow_map, at);
    vec4 nearest = depths_around(shadow_map, place);
#if SHADOW_MAPS > 1
    nearest = min(nearest, depths_around(scenery_shadow_map, place));
#endif
    return filtered(step(at.z, nearest), place, at);
}

// The fraction of the sky's light that reaches a point. What is far from it, such as a roof, hides none.
float sky_factor(vec3 point, float lift) {
#ifdef OCCLUDED
    vec3 at = (sky_from_world * vec4(point + sky_point.xyz * lift, 1.0)).xyz * 0.5 + 0.5;
    vec2 place = place_in(sky_map, at);
    vec4 gaps = at.z - depths_around(sky_map, place);
    return 1.0 - occlusion * (1.0 - filtered(max(step(gaps, vec4(0.0)), smoothstep(0.0, 0.045, gaps)), place, at));
#else
    return 1.0;
#endif
}

// Both of those, on a surface.
vec2 surface_shadow(vec3 point, vec3 normal) {
    // Light comes through a cloth from either side.
    vec3 lit_side = FINISH == CLOTH ? faceforward(normal, point * light_position[0].w - light_position[0].xyz, normal) : normal;
#if defined(GROUND) && defined(OCCLUDED) && defined(FRAGMENT)
    // On a wide plain floor each sample's shadow would show, so a fixed dither frays their edges.
    vec2 dither = fract(gl_FragCoord.x * vec2(0.7549, 0.3247) + gl_FragCoord.y * vec2(0.5698, 0.6180) + 7.0 * sky_point.xz) - 0.5;
    vec3 across = normalize(cross(normal, vec3(0.6, 0.1, 0.8)));
    vec3 aside = across * dither.x + cross(normal, across) * dither.y;
    float open = sky_factor(point + aside * 7.0 * sky_point.w, -3.0 * sky_point.w);
    point += aside * 4.0 * shadow_texel;
#else
    float open = sky_factor(point + normal * 1.6 * sky_point.w, sky_point.w);
#endif
#ifdef OCCLUDED
    open = mix(1.0, open, smoothstep(0.0, 0.3, dot(normal, sky_point.xyz)));
#endif
    return vec2(shadow_factor(point + lit_side * 1.8 * shadow_texel, shadow_texel), open);
}

// The same for a particle. They never reach 0, to stand in for scattering within a cloud.
vec2 particle_shadow(vec3 point, float radius) {
    vec2 reaching = vec2(shadow_factor(point, 1.5 * radius + 2.0 * shadow_texel), sky_factor(point, 1.5 * radius + 2.0 * sky_point.w));
    return mix(reaching, vec2(1.0), vec2(0.35, 0.5));
}

// It goes on beyond 1, for a film to bring into range.
vec3 to_srgb(vec3 light) {
    return pow(clamp(light, 0.0, 16.0), vec3(1.0 / GAMMA));
}

vec3 sky_at(vec3 way) {
    return way.y > 0.0 ? mix(sky[1], sky[2], 1.0 - exp(-5.0 * way.y)) : mix(sky[1], sky[0], 1.0 - exp(18.0 * way.y));
}

// What a surface mirrors along a way: the sky with a few bright panes in it, over darker ground.
vec3 surroundings(vec3 way, float blur) {
    float edge = 0.03 + blur, above = smoothstep(-edge, edge, way.y);
    float panes = smoothstep(-edge, edge, 0.4 - abs(way.y - 0.2)) * smoothstep(-edge, edge, 0.16 - abs(abs(way.x + 0.4 * way.z) - 0.62));
    vec3 ground = mix(0.25 * ambient, max(0.6 * sky[0], 0.7 * ambient), smoothstep(0.0, 0.5, 0.5 * blur - way.y));
    return mix(ground, mix(sky_at(way), 2.0 * ambient, 0.3), above) + 2.0 * ambient * panes;
}

// What the last call of `shade` found to be mirrored, in linear light, and how nearly edge on it was seen.
vec3 mirrored;
float grazing = 0.0;

// Lambert diffuse with a hemispheric ambient. Highlights are Blinn's, or those of GGX MICROFACETS. A zero
// normal means isotropic scattering, as in smoke. The result is in sRGB.
vec3 shade(vec3 point, vec3 normal, vec3 albedo, vec3 own_light, vec2 visibility) {
    if (FINISH == JELLY) visibility = mix(visibility, vec2(1.0), 0.4);
    vec3 to_eye = towards_eye(point);
    vec3 diffuse = ambient * (0.8 + 0.3 * normal.y) * visibility.y;
    vec3 specular = vec3(0.0);
    float scattered = normal == vec3(0.0) ? 0.7 : 0.0;
    for (int i = 0; i < LIGHTS; i++) {
        vec3 to_light = light_position[i].xyz;
        // A distant light with no shadows of its own is part of the sky.
        vec3 light = light_colour[i].rgb * (i == 0 ? visibility.x : (LAMPS >> i & 1) == 1 ? 1.0 : visibility.y);
        if ((LAMPS >> i & 1) == 1) {
            // An area light is treated as a point light near the closest point of its disc.
            vec3 axis = light_cone[i].xyz;
            vec3 offset = point - to_light;
            vec3 aside = offset - axis * dot(offset, axis);
            offset -= aside * light_colour[i].w / (length(aside) + light_colour[i].w + 1e-9);
            float d = length(offset);
            to_light = -offset / d;
            float on_axis = -dot(to_light, axis);
            light *= smoothstep(light_cone[i].w - 0.002, light_cone[i].w + 0.002, on_axis) * pow(max(on_axis, 1e-4), light_attenuation[i].w);
            light /= max(dot(light_attenuation[i].xyz, vec3(1.0, d, d * d)), 1e-6);
        }
        float facing = dot(normal, to_light);
        // Light that has gone through takes the colour twice.
        if (FINISH == CLOTH) diffuse += light * (0.12 + 0.45 * albedo) * max(-facing, 0.0);
        if (FINISH == JELLY) diffuse += light * albedo * (0.5 - 0.35 * abs(facing + 0.1));
        light *= max(facing, scattered);
        vec3 halfway = normalize(to_light + to_eye);
        float highlight = max(dot(normal, halfway), 0.0);
        diffuse += light;
#ifdef MICROFACETS
        // With Kelemen's visibility term.
        float width = max(roughness * roughness, 0.015), slant = max(dot(to_light, halfway), 0.3);
        float lobe = width / (highlight * highlight * (width * width - 1.0) + 1.0);
        specular += light * min(0.25 * lobe * lobe / (slant * slant), 60.0 - 54.0 * metal);
#else
        // Schlick's approximation of the specular power, squared for a shorter tail.
        highlight /= 0.5 * gloss * (1.0 - highlight) + highlight;
        specular += light * highlight * highlight;
#endif
    }
#ifdef TRUE_COLOURS
    diffuse = vec3(min(diffuse.g / 0.68, 1.0));
#endif
#ifdef MICROFACETS
    float glancing = 1.0 - min(abs(dot(normal, to_eye)), 1.0), squared = glancing * glancing;
    vec3 head_on = mix(vec3(0.04), albedo, metal);
    vec3 fresnel = mix(head_on, max(vec3(1.0 - roughness), head_on), squared * squared * glancing);
    mirrored = head_on * specular + fresnel * surroundings(reflect(-to_eye, normal), 1.5 * roughness * roughness) * visibility.y;
    if (FINISH == CLOTH) mirrored = (0.1 + 0.4 * sqrt(albedo)) * diffuse * squared * glancing;
    albedo *= FINISH == GLASS ? 0.3 : 1.0 - metal;
    grazing = glancing * squared;
#else
    mirrored = shine * specular;
#endif
    return to_srgb(albedo * diffuse + mirrored + own_light);
}

// The colour and the opacity of a billboard. Additive ones are unlit.
vec4 flat_shade(vec4 place, vec4 tint, bool unlit) {
    vec3 lit = unlit || BLEND == ADDITIVE
        ? to_srgb((colour.rgb + glow) * tint.rgb)
        : shade(place.xyz, vec3(0.0), colour.rgb * tint.rgb, glow * tint.rgb, particle_shadow(place.xyz, radius_of(place)));
    return vec4(min(lit, 1.0), colour.a * tint.a);
}

vec4 blended(vec3 lit, float opacity) {
    if (BLEND == ALPHA) lit = min(lit, 1.0);
    return BLEND == OPAQUE ? vec4(lit, 1.0) : vec4(lit * opacity, BLEND == ADDITIVE ? 0.0 : opacity);
}

// The same for what was just shaded. However clear it is, glass shows its rim and what it mirrors.
vec4 blended_surface(vec3 lit, float opacity) {
    if (FINISH != GLASS) return blended(lit, opacity);
    opacity = mix(opacity, 1.0, 0.45 * grazing);
    float veil = min(brightest(mirrored), 1.0);
    float both = mix(opacity, 1.0, veil);
    return blended(mix(lit, to_srgb(mirrored / max(veil, 1e-3)), veil * veil / both), both);
}
