//! Modules import each other one way, so that each can be read without those that use it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

/// The segments of a path from its crate's root.
type Name = Vec<String>;

/// The paths within the crate that each of its files names.
type Imports = BTreeMap<Name, Vec<Name>>;

#[test]
fn no_sibling_modules_import_each_other_in_a_circle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let others = ["cli/src", "gateway/src", "proto/src", "tests/bench", "tests/blackbox", "tests/kit/src"];
    let crates = ["services", "services/runtime"].into_iter().flat_map(|path| fs::read_dir(root.join(path)).unwrap());
    let services = crates.map(|entry| entry.unwrap().path().join("src"));
    let mut found = Vec::new();
    for directory in services.chain(others.map(|path| root.join(path))) {
        let mut imports = Imports::new();
        read(&directory, Name::new(), &mut imports);
        let place = directory.strip_prefix(root).unwrap().display();
        found.extend(circles(&imports).iter().map(|(from, to)| format!("{place}: {from} imports {to}")));
    }
    assert!(found.is_empty(), "these imports go in a circle:\n{}", found.join("\n"));
}

fn read(path: &Path, module: Name, imports: &mut Imports) {
    if path.is_dir() {
        for path in fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()) {
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let own = (!["mod", "lib", "main"].contains(&stem)).then(|| stem.to_owned());
            read(&path, module.iter().cloned().chain(own).collect(), imports);
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        let source = fs::read_to_string(path).unwrap();
        let lines = source.lines().take_while(|line| *line != "mod tests {");
        let code = lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        // A `use` can name a child without `self`.
        let code = code.replace("use ", "use self::");
        let starts = ["crate::", "super::", "self::"].into_iter().flat_map(|start| code.match_indices(start));
        let paths = starts.flat_map(|(at, _)| expand(&mut &code[at..], module.clone())).collect();
        imports.insert(module, paths);
    }
}

/// Takes a path such as `super::{a, b::C}` from the front of `text`, and follows it from `name`.
fn expand(text: &mut &str, mut name: Name) -> Vec<Name> {
    let mut names = Vec::new();
    if let Some(mut rest) = text.strip_prefix('{') {
        while !rest.trim_start().starts_with('}') {
            rest = rest.trim_start();
            names.extend(expand(&mut rest, name.clone()));
            rest = rest.trim_start_matches(|letter| !",}".contains(letter)).trim_start_matches(',');
        }
        *text = &rest.trim_start()[1..];
        return names;
    }
    let rest = text.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
    match &text[..text.len() - rest.len()] {
        "crate" => name.clear(),
        "super" => drop(name.pop()),
        "self" => {}
        segment => name.push(segment.to_owned()),
    }
    *text = rest.trim_start_matches("::");
    if rest.starts_with("::") { expand(text, name) } else { vec![name] }
}

/// The module that defines an item, past any that only import it.
fn home<'a>(imports: &'a Imports, name: &'a [String]) -> &'a [String] {
    let length = (0..=name.len()).rfind(|&length| imports.contains_key(&name[..length])).unwrap();
    let (module, item) = name.split_at(length);
    let is_child = |source: &&Name| source.starts_with(module) && source.len() > length + 1;
    let mut sources = imports[module].iter().filter(is_child).filter(|source| imports.contains_key(&source[..=length]));
    sources.find(|source| source.last() == item.first()).map_or(module, |source| home(imports, source))
}

/// The imports between siblings that are left once those that start or end a chain are taken away.
fn circles(imports: &Imports) -> BTreeSet<(String, String)> {
    let mut edges = BTreeSet::new();
    for (from, names) in imports {
        for to in names.iter().map(|name| home(imports, name)) {
            if let Some(fork) = from.iter().zip(to).position(|(left, right)| left != right) {
                edges.insert((from[..=fork].join("::"), to[..=fork].join("::")));
            }
        }
    }
    loop {
        let before = edges.clone();
        edges.retain(|(from, to)| before.iter().any(|edge| edge.1 == *from) && before.iter().any(|edge| edge.0 == *to));
        if edges == before {
            return edges;
        }
    }
}

#[test]
fn the_meters_layers_import_only_those_below_them() {
    const LAYERS: [&str; 6] = ["values", "billing", "ledger", "store", "engine", "api"];
    let height = |name: &Name| LAYERS.iter().position(|layer| name.first().is_some_and(|first| first == layer));
    let mut imports = Imports::new();
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("services/meter/src"), Name::new(), &mut imports);
    let in_layers: Vec<_> = imports.iter().filter(|(module, _)| height(module).is_some()).collect();
    assert!(in_layers.len() > LAYERS.len());
    for (module, names) in in_layers {
        assert_eq!(names.iter().find(|name| height(name) > height(module)), None, "{module:?}");
    }
}

/// The crates that one is built from, at any depth.
fn dependencies(package: &str) -> BTreeSet<String> {
    let mut tree = Command::new(env!("CARGO"));
    tree.args(["tree", "--frozen", "--edges", "normal", "--prefix", "none", "--format", "{p}", "--package", package]);
    let output = tree.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().flat_map(|line| line.split(' ').next()).map(Into::into).collect()
}

#[test]
fn the_gateway_links_no_store_the_meter_no_redis_and_no_service_another() {
    let services = ["snug-meter", "snug-platform-limiter", "snug-throttle"];
    for (package, barred) in [
        ("snug-gateway", &["redis", "sea-orm", "sqlx"][..]),
        ("snug-meter", &["redis"]),
        ("snug-platform-limiter", &[]),
        ("snug-throttle", &[]),
    ] {
        let linked = dependencies(package);
        assert!(linked.contains("tonic"));
        let mut barred = barred.iter().chain(&services).filter(|&&name| name != package);
        assert_eq!(barred.find(|&&name| linked.contains(name)), None, "{package}");
    }
}
