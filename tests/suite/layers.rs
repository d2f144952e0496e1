//! Modules import one way only, as `docs/architecture.md` says.
//!
//! This reads the paths in the source's tokens, and follows each through re-exports to the file
//! that defines it. It does not follow globs, so `use super::*` imports only the parent.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Each may import only those before it.
const LAYERS: &str = "files interrupt progress geometry assets scene sim timeline simulation looks compare sweep render formats figures export app cli";
const SIM_LAYERS: &str =
    "math model state collision forces context integrate solver lifecycle step posing measure";

/// The segments of a path, such as `["crate", "sim", "step"]`.
type Path = Vec<String>;

fn path(text: &str) -> Path {
    text.split("::").map(String::from).collect()
}

#[derive(Default)]
struct Module {
    file: String,
    /// Each path that it writes, and the name that it is bound to if that is in a `use`.
    paths: Vec<(Path, Option<String>)>,
}

/// Every module that is not test-only, by its path.
struct Source(BTreeMap<Path, Module>);

struct Import<'a> {
    from: &'a Path,
    /// The module that defines the item, or the item's whole path if it is in another crate.
    to: Path,
    /// The file and the path as written, for a failure's message.
    text: String,
}

fn is(token: Option<&TokenTree>, text: &str) -> bool {
    token.is_some_and(|token| !matches!(token, TokenTree::Group(_)) && token.to_string() == text)
}

/// Reads the path or the `use` tree at the start of `tokens`. Returns how many tokens that took.
fn read_path(tokens: &[TokenTree], mut prefix: Path, out: &mut Vec<(Path, String)>) -> usize {
    if let Some(TokenTree::Group(group)) = tokens.first() {
        let inner: Vec<_> = group.stream().into_iter().collect();
        for branch in inner.split(|token| is(Some(token), ",")).filter(|rest| !rest.is_empty()) {
            read_path(branch, prefix.clone(), out);
        }
        return 1;
    }
    if let Some(TokenTree::Ident(name)) = tokens.first() {
        prefix.push(name.to_string());
        if is(tokens.get(1), ":") && is(tokens.get(2), ":") {
            return 3 + read_path(&tokens[3..], prefix, out);
        }
    }
    prefix.pop_if(|last| last == "self");
    let alias = tokens.get(2).filter(|_| is(tokens.get(1), "as")).map(TokenTree::to_string);
    let name = alias.or(prefix.last().cloned()).unwrap_or_default();
    out.push((prefix, name));
    1
}

impl Source {
    /// `read` gives the text of a file under `src/`.
    fn new(read: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut source = Self(BTreeMap::new());
        source.load(&path("crate"), read);
        source
    }

    fn of_motes() -> Self {
        let src = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        Self::new(&|file| std::fs::read_to_string(src.join(file)).ok())
    }

    fn load(&mut self, module: &Path, read: &dyn Fn(&str) -> Option<String>) {
        let stem = if module.len() == 1 { "lib".into() } else { module[1..].join("/") };
        let files = [format!("{stem}.rs"), format!("{stem}/mod.rs")];
        let (text, file) = files.into_iter().find_map(|file| Some((read(&file)?, file))).unwrap();
        self.0.insert(module.clone(), Module { file, paths: Vec::new() });
        self.scan(module, text.parse().unwrap(), read);
    }

    fn scan(&mut self, module: &Path, code: TokenStream, read: &dyn Fn(&str) -> Option<String>) {
        let tokens: Vec<_> = code.into_iter().collect();
        let (mut at, mut is_test_only) = (0, false);
        while let Some(token) = tokens.get(at) {
            let (next, mut taken) = (|offset| tokens.get(at + offset), 1);
            if let TokenTree::Group(group) = token {
                let text = || group.stream().to_string().replace(' ', "");
                if group.delimiter() == Delimiter::Bracket {
                    is_test_only |= text() == "cfg(test)" || text().starts_with("cfg(all(test,");
                }
                if !is_test_only {
                    self.scan(module, group.stream(), read);
                }
                is_test_only &= group.delimiter() != Delimiter::Brace;
            } else if is_test_only {
                is_test_only = !is(next(0), ";");
            } else if is(next(0), "mod") && is(next(2), ";") {
                self.load(&[&module[..], &[tokens[at + 1].to_string()]].concat(), read);
            } else if matches!(token, TokenTree::Ident(_)) && is(next(1), ":") && is(next(2), ":") {
                let (is_use, mut found) = (at > 0 && is(tokens.get(at - 1), "use"), Vec::new());
                taken = read_path(&tokens[at..], Vec::new(), &mut found);
                // A path that starts with a type adds nothing to the `use` of that type.
                found.retain(|(path, _)| !path[0].starts_with(char::is_uppercase));
                let found = found.into_iter().map(|(path, name)| (path, is_use.then_some(name)));
                self.0.get_mut(module).unwrap().paths.extend(found);
            }
            at += taken;
        }
    }

    /// Where a path that is written in `module` leads.
    fn resolve(&self, module: &[String], written: &[String]) -> Path {
        let Some((first, rest)) = written.split_first() else { return module.into() };
        let child = [module, &written[..1]].concat();
        let mut uses = self.0[module].paths.iter();
        let alias = uses.find(|(path, name)| name.as_ref() == Some(first) && path[0] != *first);
        match (first.as_str(), alias) {
            ("std", _) => written.into(),
            ("crate", _) => self.resolve(&module[..1], rest),
            ("super", _) => self.resolve(&module[..module.len() - 1], rest),
            ("self", _) => self.resolve(module, rest),
            _ if self.0.contains_key(&child) => self.resolve(&child, rest),
            (_, Some((path, _))) => self.resolve(module, &[path, rest].concat()),
            _ => module.into(),
        }
    }

    fn imports(&self) -> impl Iterator<Item = Import<'_>> {
        self.0.iter().flat_map(move |(from, module)| {
            module.paths.iter().map(move |(written, _)| Import {
                from,
                to: self.resolve(from, written),
                text: format!("src/{}: {}", module.file, written.join("::")),
            })
        })
    }

    /// The children of `parent` that are not in `order`, and the imports that go against it.
    fn out_of_order(&self, parent: &str, order: &str) -> BTreeSet<String> {
        let parent = path(parent);
        let rank = |module: &Path| {
            let child = module.strip_prefix(&parent[..])?.first()?;
            order.split(' ').position(|name| name == child)
        };
        let unlisted = self
            .0
            .iter()
            .filter(|(module, _)| module[..module.len() - 1] == parent && rank(module).is_none());
        let upwards = self.imports().filter(|import| {
            rank(import.from).zip(rank(&import.to)).is_some_and(|(from, to)| from < to)
        });
        let unlisted = unlisted.map(|(_, module)| format!("src/{}: not in the list", module.file));
        unlisted.chain(upwards.map(|import| import.text)).collect()
    }

    /// The imports that are part of a cycle among the files and folders of one folder.
    fn in_cycles(&self) -> BTreeSet<String> {
        let between_siblings = |Import { from, to, text }| {
            let depth = from.iter().zip(&to).position(|(a, b): (&String, _)| a != b)?;
            Some((from[..=depth].to_vec(), to[..=depth].to_vec(), text))
        };
        let edges: Vec<(Path, Path, _)> = self.imports().filter_map(between_siblings).collect();
        let graph: BTreeSet<_> = edges.iter().map(|(from, to, _)| (from, to)).collect();
        let reaches = |start, goal| {
            let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
            while let Some(node) = pending.pop() {
                let next = graph.iter().filter(|edge| edge.0 == node).map(|edge| edge.1);
                pending.extend(next.filter(|&next| seen.insert(next)));
            }
            seen.contains(goal)
        };
        edges.iter().filter(|(from, to, _)| reaches(to, from)).map(|edge| edge.2.clone()).collect()
    }

    /// The imports by which `sim` could read a file or the clock.
    fn impure_in_sim(&self) -> BTreeSet<String> {
        let banned = ["crate::files", "crate::assets", "std::fs", "std::time"].map(path);
        self.imports()
            .filter(|import| import.from.starts_with(&path("crate::sim")))
            .filter(|import| banned.iter().any(|banned| import.to.starts_with(banned)))
            .map(|import| import.text)
            .collect()
    }
}

#[track_caller]
fn assert_none(faults: BTreeSet<String>) {
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_top_level_module_imports_only_those_above_it() {
    assert_none(Source::of_motes().out_of_order("crate", LAYERS));
}

#[test]
fn a_part_of_sim_imports_only_those_above_it() {
    assert_none(Source::of_motes().out_of_order("crate::sim", SIM_LAYERS));
}

#[test]
fn no_siblings_import_each_other_in_a_cycle() {
    assert_none(Source::of_motes().in_cycles());
}

#[test]
fn sim_reads_no_file_and_no_clock() {
    assert_none(Source::of_motes().impure_in_sim());
}

#[test]
fn each_check_finds_its_fault_and_ignores_tests_comments_and_strings() {
    let files = BTreeMap::from([
        ("lib.rs", "mod files; mod sim; #[cfg(test)] mod absent; pub use sim::Step;"),
        (
            "files.rs",
            "// crate::sim::A\n const B: &str = \"crate::sim::B\"; fn f(_: crate::Step) {}",
        ),
        ("sim/mod.rs", "mod math; mod model; mod step; mod stray; pub use step::Step;"),
        (
            "sim/math.rs",
            "use super::{model::Model as M, Step}; #[cfg(test)] mod t { use std::fs; }",
        ),
        ("sim/model.rs", "use std::{fmt, time::{self}};"),
        ("sim/step.rs", "fn f() { super::stray::f() }"),
        ("sim/stray.rs", "use crate::sim::math::*;"),
    ]);
    let source = Source::new(&|file| files.get(file).map(|&text| text.into()));
    let check = |found: BTreeSet<String>, expected: &[&str]| {
        assert_eq!(Vec::from_iter(found), expected);
    };
    let step = "src/sim/math.rs: super::Step";
    check(source.out_of_order("crate", LAYERS), &["src/files.rs: crate::Step"]);
    check(
        source.out_of_order("crate::sim", SIM_LAYERS),
        &[step, "src/sim/math.rs: super::model::Model", "src/sim/stray.rs: not in the list"],
    );
    check(
        source.in_cycles(),
        &[step, "src/sim/step.rs: super::stray::f", "src/sim/stray.rs: crate::sim::math"],
    );
    check(source.impure_in_sim(), &["src/sim/model.rs: std::time"]);
}
