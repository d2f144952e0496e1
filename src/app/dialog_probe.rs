//! Finds out whether a freedesktop.org system has a file dialog that rfd can show.
//!
//! rfd tries the XDG desktop portal and then zenity. If both fail, it answers as if the user had
//! cancelled, so the caller has to know beforehand.

use std::env;
use std::time::Duration;

use zbus::connection::Builder;

const PORTAL: &str = "org.freedesktop.portal.Desktop";
const PORTAL_PATH: &str = "/org/freedesktop/portal/desktop";
/// How long the portal has to answer. The bus may have to start it first.
const TIMEOUT: Duration = Duration::from_secs(10);

/// This can block for seconds, so keep it off the UI thread.
pub fn has_system_dialog() -> bool {
    which::which("zenity").is_ok()
        || (rfd_can_reach_session_bus() && Builder::session().is_ok_and(has_file_chooser))
}

/// rfd loads libdbus at run time, and libdbus finds the bus through one of these variables.
#[allow(unsafe_code)]
fn rfd_can_reach_session_bus() -> bool {
    // SAFETY: loading runs libdbus's initialisers, which have no preconditions. No symbol is used.
    let loads = |name| unsafe { libloading::Library::new(name) }.is_ok();
    ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"].iter().any(|name| env::var_os(name).is_some())
        && ["libdbus-1.so.3", "libdbus-1.so"].into_iter().any(loads)
}

/// Reads the version of the portal's FileChooser interface. A portal that has no backend for file
/// dialogs is on the bus, but lacks that interface.
fn has_file_chooser(bus: Builder) -> bool {
    let version = async {
        let connection = bus.method_timeout(TIMEOUT).build().await?;
        let properties = Some("org.freedesktop.DBus.Properties");
        let property = ("org.freedesktop.portal.FileChooser", "version");
        connection.call_method(Some(PORTAL), PORTAL_PATH, properties, "Get", &property).await
    };
    pollster::block_on(version).is_ok()
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::process::{Child, Command, Stdio};

    use super::*;

    struct FileChooser;

    #[zbus::interface(name = "org.freedesktop.portal.FileChooser")]
    impl FileChooser {
        #[zbus(property, name = "version")]
        fn version(&self) -> u32 {
            4
        }
    }

    struct Daemon(Child);

    impl Drop for Daemon {
        fn drop(&mut self) {
            self.0.kill().and_then(|()| self.0.wait()).ok();
        }
    }

    #[test]
    #[ignore = "needs dbus-daemon"]
    fn a_portal_counts_only_once_it_is_on_the_bus_with_a_file_chooser() {
        let folder = tempfile::tempdir().unwrap();
        let address = format!("unix:path={}/bus", folder.path().display());
        let bus = || Builder::address(&*address).unwrap();
        assert!(!has_file_chooser(bus()));

        // It lists no services, so this bus cannot start the machine's real portal.
        let config = format!(
            r#"<busconfig><listen>{address}</listen><policy context="default">
            <allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
            </policy></busconfig>"#
        );
        std::fs::write(folder.path().join("bus.conf"), config).unwrap();
        let mut command = Command::new("dbus-daemon");
        command.args(["--config-file=bus.conf", "--print-address"]).current_dir(&folder);
        let mut daemon = Daemon(command.stdout(Stdio::piped()).spawn().unwrap());
        BufReader::new(daemon.0.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        assert!(!has_file_chooser(bus()));

        let portal = bus().name(PORTAL).unwrap().serve_at("/elsewhere", FileChooser).unwrap();
        let portal = pollster::block_on(portal.build()).unwrap();
        assert!(!has_file_chooser(bus()));

        pollster::block_on(portal.object_server().at(PORTAL_PATH, FileChooser)).unwrap();
        assert!(has_file_chooser(bus()));
    }
}
