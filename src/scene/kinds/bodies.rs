//! Nodes that join particles together, and hold them.

use std::sync::Arc;

use super::*;

choice! {
    /// Constraints survive any step and any mouse. Springs are Hooke's, under the scene's integrator.
    Solver { Constraints, Springs }
}

record! {
    /// A row of a rope's corners.
    Waypoint {
        /// A point that the rope starts out through.
        position: Vec3 = vec3(0.75, 1.5, 0.0), Structural, unit("m"), range(-FAR, FAR);
    }
}

node! {
    /// A chain of points.
    Rope makes Particles {
        /// Places it at the start.
        frame: Wire = None, Structural, takes(Socket::Frame);
        /// How it is drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
        /// Its first end.
        from: Vec3 = vec3(0.0, 2.0, 0.0), Structural, unit("m"), range(-FAR, FAR);
        /// Its last end.
        to: Vec3 = vec3(1.5, 2.0, 0.0), Structural, unit("m"), range(-FAR, FAR);
        /// Corners between the two ends.
        through: Rows<Waypoint> = Rows::default(), Structural, under("Start");
        /// Its length at rest, or 0 for the length as laid. A longer rope starts sagging.
        length: f32 = 0.0, Structural, unit("m"), range(0.0, FAR);
        /// The number of links.
        segments: u32 = 30, Structural, range(1.0, 10_000.0), under("Solver");
        /// Constraints survive any mouse. Springs are true Hooke springs, and are slow when they are stiff.
        solver: Solver = Solver::Constraints, Parameter, under("Solver");
        /// The mass of a metre.
        density: f32 = 0.1, Parameter, unit("kg/m"), range(1e-9, 1e9);
        /// The force that would double its length: EA.
        stretch: f32 = 1e4, Parameter, unit("N"), range(1e-9, 1e15);
        /// Its resistance to bending: EI.
        bend: f32 = 1e-4, Parameter, unit("N·m²"), range(0.0, 1e15), under("Material");
        /// The force against its motion through the air, for each metre and each m/s.
        damping: f32 = 0.02, Parameter, unit("kg/(m·s)"), range(0.0, 1e12), under("Material");
        /// The most that it can stretch between a point and a pin or the grip, as a part of its length.
        give: f32 = 0.05, Parameter, range(0.0, 100.0), under("Material"), only_if(|it: Rope| it.solver == Solver::Constraints);
        /// Its diameter.
        thickness: f32 = 0.02, Parameter, unit("m"), range(0.0, 1e3);
        /// Coulomb's coefficient against what it touches.
        friction: f32 = 0.4, Parameter, range(0.0, 100.0), under("Contact");
        /// The strain at which it tears, or 0 for never. One that can tear has no limit of `give`.
        tear: f32 = 0.0, Parameter, range(0.0, 100.0), under("Material");
        /// On constraints, it collides with itself, and with each rope, cloth and soft body that has this on too.
        collides: bool = false, Parameter, under("Contact"), only_if(|it: Rope| it.solver == Solver::Constraints);
        /// Loose particles bounce off it, and push it.
        catches: bool = false, Parameter, under("Contact");
        /// If it has rows: where each point starts, in `frame`. The other fields still give the shape at rest.
        pose: Rows<Vertex> = Rows::default(), Structural, under("Start");
    }
}

impl Rope {
    /// The ends and the corners, in order.
    pub(crate) fn path(&self) -> impl Iterator<Item = Vec3> {
        [self.from]
            .into_iter()
            .chain(self.through.iter().map(|corner| corner.position))
            .chain([self.to])
    }
}

choice! { Preset { Plain, Silk, Cotton, Leather, Rubber } }

node! {
    /// Fabric, such as a flag or a curtain: a rectangle whose points are numbered row by row, or any mesh.
    Cloth makes Particles {
        /// If wired, the cloth has this shape's triangles in place of a grid.
        shape: Wire = None, Structural, takes(Socket::Shape);
        /// Places it at the start.
        frame: Wire = None, Structural, takes(Socket::Frame);
        /// How it is drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
        /// Its middle.
        centre: Vec3 = vec3(0.0, 2.0, 0.0), Structural, unit("m"), range(-FAR, FAR), only_if(|it: Cloth| it.shape.is_none());
        /// The length and direction of a row.
        across: Vec3 = vec3(1.5, 0.0, 0.0), Structural, unit("m"), range(-FAR, FAR), only_if(|it: Cloth| it.shape.is_none());
        /// From the first row to the last.
        along: Vec3 = vec3(0.0, 0.0, 1.5), Structural, unit("m"), range(-FAR, FAR), only_if(|it: Cloth| it.shape.is_none());
        /// Points in a row.
        columns: u32 = 32, Structural, range(2.0, 512.0), under("Solver"), only_if(|it: Cloth| it.shape.is_none());
        /// Rows of points.
        rows: u32 = 32, Structural, range(2.0, 512.0), under("Solver"), only_if(|it: Cloth| it.shape.is_none());
        /// Constraints survive any mouse. Springs are true Hooke springs, and are slow when they are stiff.
        solver: Solver = Solver::Constraints, Parameter, under("Solver");
        /// Gives its own density, stretch, shear, bend and give, wherever you leave those at their defaults.
        preset: Preset = Preset::Plain, Parameter;
        /// The mass of a square metre.
        density: f32 = 0.2, Parameter, unit("kg/m²"), range(1e-9, 1e9), under("Material");
        /// The force on a metre of its edge that would double its length.
        stretch: f32 = 1e4, Parameter, unit("N/m"), range(1e-9, 1e15), under("Material");
        /// Its resistance to being skewed.
        shear: f32 = 20.0, Parameter, unit("N/m"), range(0.0, 1e15), under("Material");
        /// Its resistance to bending.
        bend: f32 = 2e-5, Parameter, unit("N·m"), range(0.0, 1e15), under("Material");
        /// The force against its motion through the air, for each square metre and each m/s.
        damping: f32 = 0.1, Parameter, unit("kg/(m²·s)"), range(0.0, 1e12), under("Material");
        /// The most that it can stretch between a point and a pin or the grip, as a part of its length.
        give: f32 = 0.002, Parameter, range(0.0, 100.0), under("Material"), only_if(|it: Cloth| it.solver == Solver::Constraints);
        /// It stays half this far from obstacles.
        thickness: f32 = 0.02, Parameter, unit("m"), range(0.0, 1e3), under("Contact");
        /// Coulomb's coefficient against what it touches.
        friction: f32 = 0.4, Parameter, range(0.0, 100.0), under("Contact");
        /// The strain at which it tears, or 0 for never. One that can tear has no limit of `give`.
        tear: f32 = 0.0, Parameter, range(0.0, 100.0), under("Material");
        /// On constraints, it collides with itself, and with each rope, cloth and soft body that has this on too.
        collides: bool = false, Parameter, under("Contact"), only_if(|it: Cloth| it.solver == Solver::Constraints);
        /// Loose particles bounce off it, and push it.
        catches: bool = true, Parameter, under("Contact");
        /// On constraints, the coefficient of the pressure on its faces in a wind, vortex or turbulence.
        air: f32 = 1.2, Parameter, range(0.0, 100.0), under("Material"), only_if(|it: Cloth| it.solver == Solver::Constraints);
        /// If it has rows: where each point starts, in `frame`. The other fields still give the shape at rest.
        pose: Rows<Vertex> = Rows::default(), Structural, under("Start");
    }
}

impl Cloth {
    pub(crate) fn preset_applied(mut self) -> Self {
        let typical = match self.preset {
            Preset::Plain => return self,
            Preset::Silk => [0.04, 3e3, 1.0, 3e-7, 0.002],
            Preset::Cotton => [0.15, 6e3, 8.0, 8e-6, 0.005],
            Preset::Leather => [0.9, 3e4, 3e3, 1.5e-3, 0.002],
            Preset::Rubber => [0.3, 60.0, 20.0, 2e-5, 5.0],
        };
        let plain = Self::default();
        apply_preset(
            [&mut self.density, &mut self.stretch, &mut self.shear, &mut self.bend, &mut self.give],
            [plain.density, plain.stretch, plain.shear, plain.bend, plain.give],
            typical,
        );
        self
    }
}

choice! { Joins { Edges, AllPairs, Solid } }

choice! { Substance { Plain, Jelly, Rubber, Foam } }

node! {
    /// An elastic solid with a mesh as its skin, or a mesh whose vertices are held in shape by springs.
    SoftBody makes Particles {
        /// A mesh, or any shape with an area.
        shape: Wire = None, Structural, needs(Socket::Shape);
        /// Places it at the start.
        frame: Wire = None, Structural, takes(Socket::Frame);
        /// How it is drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
        /// Where the middle of the mesh is put.
        centre: Vec3 = vec3(0.0, 1.5, 0.0), Structural, unit("m"), range(-FAR, FAR);
        /// The length that its longest side is fitted to.
        size: f32 = 0.8, Structural, unit("m"), range(1e-6, FAR);
        /// Solid fills it with elastic material. Edges has springs along its edges and keeps its volume, and AllPairs has them between all pairs of up to 1,000 vertices.
        joins: Joins = Joins::Edges, Structural;
        /// Constraints survive any mouse. Springs are true Hooke springs, and are slow when they are stiff.
        solver: Solver = Solver::Constraints, Parameter, under("Solver");
        /// Its whole mass, or that of each particle.
        mass: f32 = 1.0, Parameter, unit("kg"), range(1e-9, 1e12);
        /// For Edges and AllPairs: whether `mass` is for each particle.
        per_particle: bool = false, Structural, under("Material"), only_if(|it: SoftBody| it.joins != Joins::Solid);
        /// For Edges and AllPairs: Hooke's constant of each spring.
        stiffness: f32 = 200.0, Parameter, unit("N/m"), range(0.0, 1e15), only_if(|it: SoftBody| it.joins != Joins::Solid);
        /// For Edges and AllPairs: each spring's force against its change of length, for each m/s.
        damping: f32 = 0.3, Parameter, unit("kg/s"), range(0.0, 1e12), under("Material"), only_if(|it: SoftBody| it.joins != Joins::Solid);
        /// For Edges and AllPairs: the part of a particle's speed into a surface that a bounce gives back.
        elasticity: f32 = 0.3, Parameter, range(0.0, 1.0), under("Contact"), only_if(|it: SoftBody| it.joins != Joins::Solid);
        /// Coulomb's coefficient against what it touches.
        friction: f32 = 0.4, Parameter, range(0.0, 100.0), under("Contact");
        /// For Solid: gives its own mass, young, poisson and damping_ratio, wherever you leave those at their defaults.
        preset: Substance = Substance::Plain, Parameter, only_if(|it: SoftBody| it.joins == Joins::Solid);
        /// For Solid: Young's modulus, or 0 to be as soft as jelly at any mass and size.
        young: f32 = 0.0, Parameter, unit("Pa"), range(0.0, 1e15), only_if(|it: SoftBody| it.joins == Joins::Solid);
        /// For Solid: Poisson's ratio. Near 0.5 it keeps its volume, and at 0 it does not bulge.
        poisson: f32 = 0.4, Parameter, range(0.0, 0.49), under("Material"), only_if(|it: SoftBody| it.joins == Joins::Solid);
        /// For Solid: the part of critical damping that its slowest wobble has, roughly.
        damping_ratio: f32 = 0.08, Parameter, range(0.0, 10.0), under("Material"), only_if(|it: SoftBody| it.joins == Joins::Solid);
        /// For Solid: cells along its longest side.
        resolution: u32 = 10, Structural, range(1.0, 48.0), under("Solver"), only_if(|it: SoftBody| it.joins == Joins::Solid);
        /// On constraints, it collides with each rope, cloth and soft body that has this on too.
        collides: bool = false, Parameter, under("Contact"), only_if(|it: SoftBody| it.solver == Solver::Constraints);
        /// Loose particles bounce off it, and push it.
        catches: bool = false, Parameter, under("Contact");
        /// If it has rows: where each point starts, in `frame`. The other fields still give the shape at rest.
        pose: Rows<Vertex> = Rows::default(), Structural, under("Start");
    }
}

impl SoftBody {
    /// For a solid of this many m³. Its `young` is then never 0.
    pub(crate) fn preset_applied(mut self, volume: f32) -> Self {
        let plain = Self::default();
        let typical = match self.preset {
            Substance::Plain => [plain.mass, plain.young, plain.poisson, plain.damping_ratio],
            Substance::Jelly => [1050.0 * volume, 6e4, 0.45, 0.06],
            Substance::Rubber => [1100.0 * volume, 1.5e6, 0.47, 0.04],
            Substance::Foam => [30.0 * volume, 8e3, 0.1, 0.4],
        };
        apply_preset(
            [&mut self.mass, &mut self.young, &mut self.poisson, &mut self.damping_ratio],
            [plain.mass, plain.young, plain.poisson, plain.damping_ratio],
            typical,
        );
        if self.young == 0.0 {
            // A column of its height would then shorten by 5% under its own weight on Earth.
            self.young = self.mass / volume * 9.81 * self.size / (2.0 * 0.05);
        }
        self
    }
}

/// Gives each value that is still its default the typical one.
fn apply_preset<const N: usize>(values: [&mut f32; N], defaults: [f32; N], typical: [f32; N]) {
    for ((value, default), typical) in values.into_iter().zip(defaults).zip(typical) {
        *value = if *value == default { typical } else { *value };
    }
}

record! {
    /// A row of the table of a `Springs` node.
    SpringLink {
        /// The number of a particle of `from`, counted from 0 in order of birth.
        a: u32 = 0, Structural;
        /// The number of a particle of `to`.
        b: u32 = 0, Structural;
        /// The length at which it neither pulls nor pushes.
        rest: f32 = 1.0, Structural, unit("m"), range(0.0, FAR);
        /// Hooke's constant.
        stiffness: f32 = 100.0, Structural, unit("N/m"), at_least(0.0);
        /// The force against its change of length, for each m/s.
        damping: f32 = 0.0, Structural, unit("kg/s"), at_least(0.0);
    }
}

node! {
    /// Hooke springs between particles. A spring acts while both its particles are alive.
    Springs {
        /// The particles at each spring's first end.
        from: Wire = None, Parameter, needs(Socket::Particles);
        /// Those at its other end, if they are not the same ones.
        to: Wire = None, Parameter, takes(Socket::Particles);
        /// How they are drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
        /// One for each spring.
        links: Rows<SpringLink> = Rows::default(), Parameter;
        /// Draws each as a coil, and not as a rod.
        coiled: bool = false, Cosmetic;
    }
}

choice! { Points { Start, Corners, Edge, Side, Listed, Inside } }

timed! {
    /// Holds points where they are, or carries them with a frame.
    Pin {
        /// The particles to hold some of.
        target: Wire = None, Structural, needs(Socket::Particles);
        /// Carries the points along.
        frame: Wire = None, Structural, takes(Socket::Frame);
        /// Start is a rope's first end or a cloth's first two corners, Edge is its first row, and Side its first column.
        points: Points = Points::Start, Structural;
        /// For Listed: the numbers of the points, from 0.
        indices: Arc<[u32]> = Arc::default(), Structural, only_if(|it: Pin| it.points == Points::Listed);
        /// For Inside: the shape, in the pin's frame, that the points are in when it takes hold.
        region: Wire = None, Structural, takes(Socket::Shape), only_if(|it: Pin| it.points == Points::Inside);
    }
}
