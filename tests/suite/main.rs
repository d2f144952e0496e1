//! Tests of motes from outside: through its library, its command line and its window.

mod accuracy;
mod animation;
mod bodies;
mod cli;
mod cloth;
mod collision;
mod comments;
mod contact;
mod containers;
#[cfg(feature = "app")]
mod desktop;
mod determinism;
mod emission;
mod files;
mod flocks;
mod forces;
mod formulas;
#[cfg(feature = "app")]
mod gltf_files;
mod integrators;
mod lab;
mod laboratory;
mod layers;
#[cfg(feature = "app")]
mod lessons;
mod library;
#[cfg(feature = "app")]
mod lighting;
#[cfg(feature = "app")]
mod looks;
#[cfg(feature = "app")]
mod loops;
mod matter;
mod matter_problems;
mod measuring;
mod mechanics;
mod mud;
#[cfg(feature = "app")]
mod pictures;
mod problems;
mod rigid;
mod rigid_mechanics;
mod rigid_problems;
mod scale;
mod scn;
mod sweeps;
mod ties;
#[cfg(feature = "app")]
mod window;
