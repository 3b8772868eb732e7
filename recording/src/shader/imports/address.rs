//! Where a path such as `super::noise` leads.

use std::fmt;
use std::path::{Path, PathBuf};

/// A module's place among the others.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Address {
    /// `None` is the shader's own package, whose top is the shader's folder.
    package: Option<String>,
    /// How many folders above that top `names` start.
    ups: usize,
    names: Vec<String>,
}

impl Address {
    /// A module at the top of the shader's package.
    pub(super) fn at_top(name: &str) -> Self {
        Self { names: vec![name.to_owned()], ..Self::default() }
    }

    /// Where `path` leads when it is written in this module.
    pub(super) fn follow(&self, path: &[String]) -> Self {
        let Some((head, rest)) = path.split_first() else { return Self::default() };
        match head.as_str() {
            "super" | "self" => self.join(path),
            "package" => Self { package: self.package.clone(), ..Self::default() }.join(rest),
            _ => Self { package: Some(head.clone()), ..Self::default() }.join(rest),
        }
    }

    pub(super) fn join(&self, path: &[String]) -> Self {
        let mut address = self.clone();
        for name in path {
            match name.as_str() {
                "self" => {}
                "super" => address.ups += usize::from(address.names.pop().is_none()),
                _ => address.names.push(name.clone()),
            }
        }
        address
    }

    /// Its file, if the shader is in `folder`. Other packages are only ever in memory.
    pub(super) fn file(&self, folder: &Path) -> Option<PathBuf> {
        let (last, between) = self.names.split_last().filter(|_| self.package.is_none())?;
        let mut path = folder.to_owned();
        path.extend(std::iter::repeat_n("..", self.ups));
        path.extend(between);
        Some(path.join(format!("{last}.wgsl")))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.package.as_deref().unwrap_or("package"))?;
        f.write_str(&"::super".repeat(self.ups))?;
        self.names.iter().try_for_each(|name| write!(f, "::{name}"))
    }
}
