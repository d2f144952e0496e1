//! A steady step allocates nothing. This is a program of its own, since it counts every allocation.

use motes::{Scene, Simulation};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static HEAP: &StatsAlloc<std::alloc::System> = &INSTRUMENTED_SYSTEM;

/// What the built-in scenes leave out: a tree of attraction, heavy and light rain on a cloth made
/// of a mesh, a soft body of springs, and a fill that respawns.
const OTHERS: &str = r#"(version: 1, nodes: {
    "ball": Sphere(centre: (9, 0, 0)), "stars": Fill(shape: "ball", pattern: Cloud, count: 2100),
    "pull": Attraction(targets: ["stars"], constant: 1e-6, softening: 0.1),
    "disc": Circle(radius: 1), "sheet": Cloth(shape: "disc", stretch: 100), "pins": Pin(target: "sheet", points: Listed, indices: [3, 9, 15]),
    "cloud": Circle(centre: (0, 0.5, 0), radius: 0.2), "hail": Source(shape: "cloud", rate: 30, speed: -1, lifetime: 1, mass: 0.02, mass_spread: 0.99),
    "rock": Mesh(file: "motes:icosahedron.obj"), "jelly": SoftBody(shape: "rock", solver: Springs),
    "drops": Fill(shape: "ball", spacing: 0.3), "bounds": Bounds(shape: "ball", targets: ["drops"], action: Respawn),
    "gravity": Gravity(targets: ["sheet", "hail", "drops"]),
})"#;

/// A buffer still grows whenever a step needs more of it than any step before, which gets rarer as
/// a scene settles. So a few steps may allocate, where one stage that always did would fail them
/// all.
#[test]
fn a_steady_step_allocates_nothing() {
    let mut scenes: Vec<_> =
        Scene::built_in_names().map(|name| (name, Scene::built_in(name).unwrap())).collect();
    scenes.push(("others", Scene::from_ron(OTHERS, "others.ron").unwrap()));
    for integrator in ["Rk4", "Adaptive", "BackwardEuler"] {
        let mut scene = Scene::built_in("oscillator").unwrap();
        scene.set("settings", "integrator", integrator).unwrap();
        scenes.push((integrator, scene));
    }
    let allocating_steps = |(name, scene)| {
        let mut simulation = Simulation::new(&scene).unwrap();
        (0..270).for_each(|_| simulation.step().unwrap());
        let allocates = |_: &u32| {
            let region = Region::new(HEAP);
            simulation.step().unwrap();
            region.change().allocations + region.change().reallocations > 0
        };
        (name, (0..30).filter(allocates).count())
    };
    // From outside the pool, rayon's own queue of jobs would allocate now and then.
    let counts: Vec<_> = rayon::scope(|_| scenes.into_iter().map(allocating_steps).collect());
    assert!(counts.iter().all(|&(_, count)| count <= 3), "{counts:?}");
    assert!(
        counts.iter().filter(|(_, count)| *count == 0).count() > counts.len() * 3 / 4,
        "{counts:?}"
    );
}
