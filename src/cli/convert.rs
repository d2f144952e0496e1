//! `motes convert`: a scene to RON or `.scn`, a mesh to OBJ or RIB, or a scene's camera to RIB.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;

use crate::assets::{self, MESH_EXTENSIONS};
use crate::files;
use crate::formats::rib::{self, Scenery};
use crate::formats::{obj, scn};
use crate::looks::Materials;
use crate::simulation::Simulation;
use crate::timeline::Instant;

#[derive(Args)]
pub struct Convert {
    /// A scene, a mesh, or a pattern of meshes such as mud%04d.obj
    input: PathBuf,
    /// For a scene: a .ron or .scn file, or a .rib file of its camera. For a mesh: an .obj or .rib file
    output: PathBuf,
    /// A camera in RIB, with which a .rib file of a mesh is a whole frame that can be rendered
    #[arg(long, value_name = "FILE")]
    camera: Option<PathBuf>,
    /// A mesh, or a scene whose obstacles, to put in each whole frame. May repeat
    #[arg(long, value_name = "FILE", requires = "camera")]
    scenery: Vec<PathBuf>,
}

impl Convert {
    pub fn execute(self) -> Result<()> {
        let (is_mesh, format) = (is_mesh(&self.input), files::extension(&self.output));
        if self.camera.is_some() && !(is_mesh && format == "rib") {
            bail!("--camera is for converting a mesh to .rib");
        }
        if is_mesh && format != "ron" {
            let camera = self.camera.as_deref().map(read_camera).transpose()?;
            let scenery = self.scenery.iter().map(|path| read_scenery(path));
            let scenery: Vec<_> =
                scenery.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
            return super::each_file(&self.input, &self.output, |input, output| {
                convert_mesh(input, output, camera.as_deref(), &scenery)
            });
        }

        if format == "scn" {
            // In place, it would lose the file's comments and includes.
            files::protect_inputs();
        }
        let (scene, warnings) = super::open(&self.input)?;
        super::warn(warnings);
        match format.as_str() {
            "ron" => Ok(scene.save(&self.output)?),
            "scn" => Ok(scn::write(&scene, &self.output).map(super::warn)?),
            #[cfg(feature = "app")]
            "rib" => {
                use crate::render::AutoView;
                let instant = Instant::at(&Simulation::new(&scene)?.world);
                let view = AutoView::default().at(&scene, None, &instant);
                Ok(files::write_whole(&self.output, |file| {
                    rib::write_camera(file, view.eye, view.axes(), view.field_of_view)
                })?)
            }
            _ => bail!(files::write_error(
                &self.output,
                "the name must end in .ron or .scn, or in .rib for the scene's camera"
            )),
        }
    }
}

fn is_mesh(path: &Path) -> bool {
    MESH_EXTENSIONS.contains(&files::extension(path).as_str())
}

fn read_scenery(path: &Path) -> Result<Vec<Scenery>> {
    if is_mesh(path) {
        return Ok(vec![Scenery::plain(assets::mesh(path)?)]);
    }
    let (scene, warnings) = super::open(path)?;
    let simulation = Simulation::new(&scene)?;
    super::warn(warnings.into_iter().chain(simulation.warnings()));
    let scenery = Scenery::of_obstacles(&Materials::new(&scene, &Instant::at(&simulation.world)));
    if scenery.is_empty() {
        bail!(files::FileError::new(path, "has no obstacle to be the scenery"));
    }
    Ok(scenery)
}

fn read_camera(path: &Path) -> Result<String> {
    let text = files::read_text(path)?;
    if !text.split_whitespace().any(|word| word == "Projection") {
        bail!(files::FileError::new(
            path,
            "is not a camera in RIB: export one from the editor, or with `motes convert SCENE camera.rib`"
        ));
    }
    Ok(text)
}

fn convert_mesh(
    input: &Path,
    output: &Path,
    camera: Option<&str>,
    scenery: &[Scenery],
) -> Result<()> {
    let (mesh, name) =
        (assets::mesh(input)?, output.file_stem().unwrap_or_default().to_string_lossy());
    Ok(match (files::extension(output).as_str(), camera) {
        ("obj", _) => files::write_whole(output, |file| obj::write(file, [(&*name, &*mesh)])),
        ("rib", None) => files::write_whole(output, |file| rib::write_mesh(file, &mesh)),
        ("rib", Some(camera)) => files::write_whole(output, |file| {
            rib::write_frame(file, &format!("{name}.tif"), camera, scenery, &mesh)
        }),
        _ => Err(files::write_error(output, "the name must end in .obj or .rib")),
    }?)
}
