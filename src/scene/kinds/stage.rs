//! Nodes that change only the picture.

use std::path::Path;
use std::sync::Arc;

use super::*;
use crate::assets::TEXTURE_EXTENSIONS;

choice! { Over { Life, Age, Speed } }

record! {
    Stop {
        /// Its place, from 0 to 1.
        at: f32 = 0.0, Structural, range(0.0, 1.0);
        /// Multiplies the look's colour.
        colour: Colour = Colour(Vec3::ONE), Structural;
        /// Multiplies the look's opacity.
        opacity: f32 = 1.0, Structural, range(0.0, 1.0);
        /// Multiplies the look's size.
        size: f32 = 1.0, Structural, range(0.0, 1000.0);
    }
}

node! {
    /// How particles and surfaces are drawn.
    Look makes Look {
        /// The colour in white light.
        colour: Colour = Colour(vec3(0.8, 0.82, 0.85)), Cosmetic;
        /// 0 is invisible, and 1 hides what is behind.
        opacity: f32 = 1.0, Cosmetic, range(0.0, 1.0);
        /// A particle's width, or a spring's. At 0 it is a few pixels, however far away it is.
        size: f32 = 0.04, Cosmetic, unit("m"), range(0.0, FAR);
        /// How strong its highlights are.
        shine: f32 = 0.2, Cosmetic, range(0.0, 1.0);
        /// Light of its own, which needs no lamp.
        glow: Colour = Colour(Vec3::ZERO), Cosmetic;
        /// A PNG, JPEG, BMP or PPM picture that multiplies the colour of a cloth, or of a mesh that has coordinates for it.
        texture: Arc<Path> = Arc::from(Path::new("")), Cosmetic, file(TEXTURE_EXTENSIONS);
        /// Shades each triangle of a body flat.
        faceted: bool = false, Cosmetic;
        /// If above 0, a cloth or a soft body turns yellow and then red as it nears this strain.
        strain: f32 = 0.0, Cosmetic, range(0.0, 100.0);
        /// Changes each particle as it goes from 0 to 1 of `over`.
        gradient: Rows<Stop> = Rows::default(), Cosmetic;
        /// What the gradient follows: the part of its life that has passed, its age, or its speed.
        over: Over = Over::Life, Cosmetic;
        /// The age or speed at which the gradient ends. Particles that never expire use it as their life.
        span: f32 = 5.0, Cosmetic, at_least(1e-6);
    }
}

node! {
    /// A point of view. The first one is used for exports, and is where the viewport starts.
    Camera {
        /// Carries the camera.
        frame: Wire = None, Cosmetic, takes(Socket::Frame);
        /// Where it is.
        position: Vec3 = vec3(3.0, 2.5, 5.0), Cosmetic, unit("m"), range(-FAR, FAR);
        /// The point that it looks at.
        target: Vec3 = Vec3::Y, Cosmetic, unit("m"), range(-FAR, FAR);
        /// The direction of the top of the picture.
        up: Vec3 = Vec3::Y, Cosmetic;
        /// The angle that the shorter side of the picture takes in.
        field_of_view: f32 = 35.0, Cosmetic, unit("°"), range(0.01, 175.0);
    }
}

choice! { Lamp { Directional, Point, Spot } }

node! {
    /// A lamp. A scene without one gets two. The first directional lamp casts shadows.
    Light {
        /// Carries the lamp.
        frame: Wire = None, Cosmetic, takes(Socket::Frame);
        /// Parallel rays, rays from a point, or a cone of those.
        lamp: Lamp = Lamp::Directional, Cosmetic;
        /// Its colour.
        colour: Colour = Colour(Vec3::ONE), Cosmetic;
        /// Multiplies its brightness.
        intensity: f32 = 1.0, Cosmetic, range(0.0, 1e9);
        /// The way that a directional lamp or a spot shines.
        direction: Vec3 = vec3(-3.0, -6.0, -4.0), Cosmetic;
        /// Where a point lamp or a spot is.
        position: Vec3 = vec3(2.0, 4.0, 3.0), Cosmetic, unit("m"), range(-FAR, FAR);
        /// At a distance d, its light is divided by x + y·d + z·d².
        attenuation: Vec3 = Vec3::X, Cosmetic, at_least(0.0);
        /// Half the width of a spot's cone.
        angle: f32 = 30.0, Cosmetic, unit("°"), range(0.0, 180.0);
        /// The power of the cosine by which a spot fades away from its axis.
        falloff: f32 = 0.0, Cosmetic, range(0.0, 1000.0);
    }
}
