//! The command line: arguments, progress bars and exit codes.

mod bench;
mod compare;
mod convert;
#[cfg(feature = "app")]
mod desktop;
mod info;
mod mud;
mod options;
#[cfg(feature = "app")]
mod plot;
#[cfg(feature = "app")]
mod render;
mod run;
mod sweep;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};

use crate::files::Pattern;
use crate::scene::{Scene, gallery};
use crate::sim::Divergence;

/// A counting allocator, for [`main`].
pub type Heap = stats_alloc::StatsAlloc<std::alloc::System>;

const EXAMPLES: &str = "\
Examples:
  motes                                   open the editor
  motes curtain                           open a built-in scene in it
  motes run rope.scn --stats energy.csv   simulate with no graphics
  motes render fountain -o fountain.gif   make a GIF with no display";

const MUD_USAGE: &str = "\
motes mud [OPTIONS] <CONFIG> <MESH> <PATTERN> [START]
       motes -- mud    (opens the built-in scene of that name)";

/// A desktop physics sandbox that you can rewind.
#[derive(Parser)]
#[command(name = "motes", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Arguments {
    /// A .ron or .scn file, or the name of a built-in scene, to open in the editor
    scene: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// List the built-in scenes
    Scenes,
    /// Check a scene and summarise it
    Info(info::Info),
    /// Simulate a scene with no graphics
    Run(run::Run),
    /// Draw a run as a GIF, a video or stills, with no display
    #[cfg(feature = "app")]
    Render(render::Render),
    /// Draw one of a scene's plots as SVG or PNG, or write its points
    #[cfg(feature = "app")]
    Plot(plot::Plot),
    /// Convert a scene to RON or .scn, or a mesh to OBJ or RIB
    Convert(convert::Convert),
    /// Measure the error and the cost of each integrator on a scene
    Compare(compare::Compare),
    /// Run a scene for each value of a field, and sum up each run
    Sweep(sweep::Sweep),
    /// Simulate mud from a frame file, and write the later frames
    #[command(override_usage = MUD_USAGE)]
    Mud(mud::Mud),
    /// Wrap the particles of a frame file in a smooth mesh
    Surface(mud::Surface),
    /// Time the simulation on a standard workload
    Bench(bench::Bench),
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Put the editor in the menus of a Linux desktop
    #[cfg(feature = "app")]
    Desktop(desktop::Desktop),
}

/// Runs the program. The code is 1 for bad input, 2 for bad usage and 3 for a run that diverged.
pub fn run() -> ExitCode {
    run_with(None)
}

/// Like [`run`], for a program whose global allocator is `heap`. `bench memory` reports its counts.
pub fn main(heap: &Heap) -> ExitCode {
    run_with(Some(heap))
}

fn run_with(heap: Option<&Heap>) -> ExitCode {
    let Err(error) = execute(Arguments::parse(), heap) else { return ExitCode::SUCCESS };
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {error:#}");
    ExitCode::from(if error.is::<Divergence>() { 3 } else { 1 })
}

fn execute(arguments: Arguments, heap: Option<&Heap>) -> Result<()> {
    crate::files::remove_drafts_on_interrupt()?;
    // The editor saves what it has opened, and a file may be converted in place.
    if !matches!(arguments.command, None | Some(Command::Convert(_))) {
        crate::files::protect_inputs();
    }
    match arguments.command {
        None => edit(arguments.scene.as_deref()),
        Some(Command::Scenes) => gallery::summaries()
            .iter()
            .try_for_each(|(name, about)| print(format!("{name:<17}{about}"))),
        Some(Command::Info(info)) => info.execute(),
        Some(Command::Run(run)) => run.execute(),
        #[cfg(feature = "app")]
        Some(Command::Render(render)) => render.execute(),
        #[cfg(feature = "app")]
        Some(Command::Plot(plot)) => plot.execute(),
        Some(Command::Convert(convert)) => convert.execute(),
        Some(Command::Compare(compare)) => compare.execute(),
        Some(Command::Sweep(sweep)) => sweep.execute(),
        Some(Command::Mud(mud)) => mud.execute(),
        Some(Command::Surface(surface)) => surface.execute(),
        #[cfg(feature = "app")]
        Some(Command::Desktop(desktop)) => desktop.execute(),
        Some(Command::Bench(bench)) => bench.execute(heap),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "motes", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
    }
}

#[cfg(feature = "app")]
fn edit(name: Option<&Path>) -> Result<()> {
    let name = name.unwrap_or(Path::new(crate::app::FIRST_SCENE));
    let (scene, warnings) = open(name)?;
    #[cfg(windows)]
    close_own_console();
    crate::app::run(crate::app::Opened { scene, path: name.into(), warnings }).map_err(|error| {
        anyhow::anyhow!("the editor needs a display, and its window could not be opened or was lost ({error}). `motes render` and `motes run` need none")
    })
}

/// Closes the console that Windows opens for a program that is not started from one. The program
/// is still one for the console, so that a shell waits for its commands and sees their output.
#[cfg(all(windows, feature = "app"))]
#[expect(unsafe_code)]
fn close_own_console() {
    use windows_sys::Win32::System::Console::{FreeConsole, GetConsoleProcessList};
    let mut first = 0;
    // SAFETY: The list has room for the one id that is asked for.
    if unsafe { GetConsoleProcessList(&raw mut first, 1) } == 1 {
        // SAFETY: It takes no arguments, and nothing here keeps a handle of the console.
        unsafe { FreeConsole() };
    }
}

#[cfg(not(feature = "app"))]
fn edit(_: Option<&Path>) -> Result<()> {
    bail!(
        "this motes was built without the `app` feature, so it has no editor and no `render`. Try `motes run`"
    )
}

/// A built-in scene by its name, or a file by its path, with warnings.
fn open(name: &Path) -> Result<(Scene, Vec<String>)> {
    match name.to_str().and_then(Scene::built_in) {
        Some(scene) => Ok((scene, Vec::new())),
        None if name.extension().is_none() && Pattern::around(name).is_none() => {
            bail!(
                "{} is neither a .ron or .scn file nor a built-in scene: `motes scenes` lists those",
                name.display()
            )
        }
        None => Ok(Scene::open(name)?),
    }
}

/// Converts one file, or each file of a numbered pattern into the output with the same number.
fn each_file(
    input: &Path,
    output: &Path,
    convert: impl Fn(&Path, &Path) -> Result<()>,
) -> Result<()> {
    let Some(inputs) = Pattern::find(input) else { return convert(input, output) };
    let (outputs, inputs) = (Pattern::needed(output)?, inputs.files()?);
    let bar = progress_bar(inputs.len() as u64);
    bar.wrap_iter(inputs.iter())
        .try_for_each(|(number, input)| convert(input, &outputs.path(*number)))
}

/// Unlike `println`, this does not panic when the reader of a pipe has gone.
fn print(line: impl std::fmt::Display) -> Result<()> {
    Ok(writeln!(io::stdout(), "{line}")?)
}

/// Prints an object as JSON, or as a line for each key.
fn report(object: &serde_json::Value, json: bool) -> Result<()> {
    if json {
        return print(object);
    }
    object.as_object().into_iter().flatten().try_for_each(|(key, value)| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        print(format!("{key:<24} {}", if value.is_null() { "none" } else { &text }))
    })
}

fn warn(warnings: impl IntoIterator<Item = String>) {
    warnings.into_iter().for_each(|warning| eprintln!("warning: {warning}"));
}

/// A progress bar, which is drawn on standard error if that is a terminal.
fn progress_bar(length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {eta:>4}")
        .expect("the template is valid");
    ProgressBar::new(length).with_style(style).with_finish(indicatif::ProgressFinish::AndClear)
}
