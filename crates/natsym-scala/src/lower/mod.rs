//! The syntax tree to the IR: sugar goes, and each condition becomes a branch.

mod definition;
mod expression;
mod interpolation;
mod pattern;

use std::collections::BTreeSet;

use natsym_core::{Error, ErrorKind};
use testkit_model::Span;

use crate::ir::{Expr, File, Kind, Param, Program, Site, Type};
use crate::syntax::{self, tree};

/// Adds a file to the program, and returns the names that it uses but does not bind.
pub fn add_file(program: &mut Program, name: &str, text: &str) -> Result<BTreeSet<String>, Error> {
    natsym_core::error::check_size(name, text.len(), ErrorKind::Job)?;
    // A checkout's line ends do not change a string of several lines.
    let text = &text.replace("\r\n", "\n").replace('\r', "\n");
    let (statements, tokens) =
        syntax::parse(text).map_err(|fault| Error::new(ErrorKind::Job, fault, name, text))?;
    program.uses_kryo |=
        ["KryoSerializer", "registerKryoClasses"].iter().any(|it| text.contains(it));
    let file = program.files.len() as u32;
    program.files.push(File { name: name.to_owned(), text: text.clone(), ..File::default() });
    let mut lowering = Lowering {
        program,
        file,
        tokens,
        placeholders: Vec::new(),
        owner: Site::default(),
        within: None,
        aliases: Vec::new(),
        shown: 0,
        used: BTreeSet::new(),
        bound: BTreeSet::new(),
    };
    lowering.top_level(&statements);
    lowering.program.files[file as usize].shows_values = lowering.shown > 0;
    Ok(lowering.used.difference(&lowering.bound).map(|&name| name.to_owned()).collect())
}

struct Lowering<'p, 'a> {
    program: &'p mut Program,
    file: u32,
    /// Where each token starts.
    tokens: Vec<usize>,
    /// The parameters that `_` has stood for in the expression being lowered.
    placeholders: Vec<Param>,
    owner: Site,
    within: Option<(usize, bool)>,
    aliases: Vec<(&'a str, Type)>,
    /// The uses of `println` and its kin, less those on fixed text.
    shown: isize,
    used: BTreeSet<&'a str>,
    bound: BTreeSet<&'a str>,
}

impl<'a> Lowering<'_, 'a> {
    fn site(&self, Span { start, end }: Span) -> Site {
        let tokens = [start, end].map(|at| self.tokens.partition_point(|&it| it < at) as u32);
        Site { file: self.file, start: start as u32, end: end as u32, tokens }
    }

    fn used_name(&mut self, name: &'a str) -> String {
        self.used.insert(name);
        self.shown += isize::from(
            matches!(name, "println" | "print" | "printf" | "write") || name.starts_with("saveAs"),
        );
        name.to_owned()
    }

    fn bound_name(&mut self, name: &'a str) -> String {
        self.bound.insert(name);
        name.to_owned()
    }

    fn unsupported(&self, what: &str, span: Span) -> Expr {
        Expr { site: self.site(span), kind: Kind::Unsupported(what.into()) }
    }

    fn ty(&mut self, ty: &tree::Type<'a>) -> Type {
        let mut name = self.used_name(ty.name.text);
        if let Some((_, alias)) = self.aliases.iter().rfind(|alias| alias.0 == name) {
            return alias.clone();
        }
        for family in ["Tuple", "Function"] {
            if name.strip_prefix(family).is_some_and(|it| it.parse::<u8>().is_ok()) {
                name.truncate(family.len());
            }
        }
        Type { name, args: self.types(&ty.args) }
    }

    fn types(&mut self, types: &[tree::Type<'a>]) -> Vec<Type> {
        types.iter().map(|ty| self.ty(ty)).collect()
    }
}
