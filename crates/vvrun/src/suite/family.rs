//! What the directives of a file mean for one of its test names.

use std::sync::Arc;

use super::checks::{self, Scoped};
use super::environment::{self, Variable};
use super::filtered::Filtered;
use super::generator::generate;
use super::paths::relative;
use super::scan::TestFile;
use super::sweep::{
    Choice, Constraint, Group, MAX_INSTANCES, Sweep, close_up_commas, warn_of_comment,
};
use crate::check::{Claim, Expectation, Goal, Gold};
use crate::cli::Cover;
use crate::expr::{Expr, Slash, Wildcard, check_length, is_word};
use crate::header::{self, Attribute, Directive, Keyword, Place, Problem};
use crate::settings::Session;
use crate::{Accept, Status, resources, time};

const MAX_NAMES: usize = 1000;
/// The bytes of a file's directives, counted once for each test name that they apply to.
const MAX_APPLIED_BYTES: usize = 16 << 20;
/// The bytes of a file's IDs, and of its directives counted once for each instance.
const MAX_EXPANDED_BYTES: f64 = (1 << 30) as f64;

/// A file to link or copy, and its new name if it gets one.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct WorkingFile {
    pub source: String,
    pub target: Option<String>,
    pub is_copy: bool,
}

/// The second script of a test: for its analysis, or for its baseline.
#[derive(Clone, Debug)]
pub enum Invocation {
    /// The test's own script, with this argument.
    Flag(String),
    Script(String),
}

impl Invocation {
    fn new(value: &str) -> Self {
        if value.starts_with('-') { Self::Flag(value.into()) } else { Self::Script(value.into()) }
    }
}

#[derive(Clone, Debug)]
pub struct Dependency {
    pub pattern: String,
    pub accept: Accept,
    /// The least and the most matches allowed.
    pub expect: (usize, usize),
}

impl Dependency {
    pub fn plain(pattern: &str) -> Self {
        Self { pattern: pattern.to_owned(), accept: Accept::PASS_OR_DIFF, expect: (1, usize::MAX) }
    }

    fn parse(
        patterns: &str,
        attributes: &[Attribute],
        place: &Place,
    ) -> Result<Vec<Self>, Problem> {
        let accept = match header::attribute(attributes, "result") {
            None => Accept::PASS_OR_DIFF,
            Some("*") => Accept::ANYTHING,
            Some(text) => {
                let results: Expr<Status> = place.expression(text, Slash::Allowed)?;
                Accept::all_that(|status| results.holds(|word| *word == status))
            }
        };
        let expect = match header::attribute(attributes, "expect").unwrap_or("+").trim_matches('\'')
        {
            "+" => (1, usize::MAX),
            "*" => (0, usize::MAX),
            "?" => (0, 1),
            count => count.parse().map(|count| (count, count)).map_err(|_| {
                place.error(count, format!("`expect` is `+`, `*`, `?` or a count, not `{count}`"))
            })?,
        };
        let dependency = |pattern| {
            check_length(pattern).map_err(|message| place.error(pattern, message))?;
            Ok(Self { accept, expect, ..Self::plain(pattern) })
        };
        patterns.split_whitespace().map(dependency).collect()
    }
}

/// All the instances of one test name, and its analyze test.
#[derive(Clone, Debug, Default)]
pub struct Family {
    pub file: Arc<TestFile>,
    pub name: String,
    pub sweep: Sweep,
    pub analyze: Option<Invocation>,
    /// Why it can never run.
    pub disabled: Option<String>,
    pub platforms: Vec<Expr<Wildcard>>,
    pub options: Vec<Expr<Wildcard>>,
    pub keywords: Filtered<String>,
    pub timeouts: Filtered<f64>,
    pub depends: Filtered<Dependency>,
    pub working_files: Filtered<WorkingFile>,
    pub baseline_copies: Filtered<(String, String)>,
    pub baseline_scripts: Filtered<Invocation>,
    pub preloads: Filtered<String>,
    pub environment: Filtered<Variable>,
    pub expects: Filtered<Expectation>,
    pub claims: Filtered<Claim>,
    pub golds: Filtered<Scoped<Gold>>,
    pub goals: Filtered<Scoped<Goal>>,
    /// The name of each resource that it takes, and the amount as it is written.
    pub resources: Filtered<(String, String)>,
    pub cover: Option<Cover>,
    /// If it holds the extra instances of `--isolate`, the family that they are about.
    pub probe_of: Option<Arc<Family>>,
    pub sources: Vec<String>,
    pub watched: Filtered<String>,
    /// One for each `watch` directive. Even an empty one declares which programs the test rests on.
    pub declarations: Filtered<()>,
    /// The first word of each generator, which may be a file beside the test.
    pub generators: Vec<String>,
}

impl Family {
    /// The families that a header declares.
    pub fn all(
        file: &Arc<TestFile>,
        directives: &[Directive],
        session: &Session,
        warnings: &mut Vec<Problem>,
    ) -> Result<Vec<Self>, Problem> {
        let mut families: Vec<Self> = Vec::with_capacity(1);
        for directive in directives.iter().filter(|it| it.keyword == Keyword::TestName) {
            if families.len() == MAX_NAMES {
                return Err(
                    directive.error("", format!("a file may declare at most {MAX_NAMES} tests"))
                );
            }
            let (name, depends) = declared_name(directive)?;
            let at = families.iter().position(|it| it.name == name).unwrap_or_else(|| {
                families.push(Self {
                    file: file.clone(),
                    name: name.to_owned(),
                    ..Self::default()
                });
                families.len() - 1
            });
            families[at].depends.add(directive, depends);
        }
        if families.is_empty() {
            families.push(Self {
                file: file.clone(),
                name: file.stem().to_owned(),
                ..Self::default()
            });
        }
        let (mut count, mut applied, mut expanded) = (0.0, 0, 0.0);
        for family in &mut families {
            let name = [family.name.clone()];
            let own =
                || directives.iter().filter(|it| it.for_tests.iter().all(|it| it.holds_for(&name)));
            for directive in own() {
                applied += directive.size();
                if applied > MAX_APPLIED_BYTES {
                    let message = "counted for each test name, the directives pass 16 MiB";
                    return Err(directive.error("", message));
                }
                family.apply(directive, session, warnings)?;
            }
            family.sweep.finish(&session.settings.forced)?;
            own().try_for_each(|it| family.apply_with_parameters(it))?;
            let refined: Vec<&str> = family.claims.each().map(|it| &*it.0.parameter).collect();
            let cover = session.settings.cover.or(family.cover).unwrap_or(Cover::All);
            family.sweep.thin(cover, &refined)?;
            let analyze = own().rfind(|it| it.keyword == Keyword::Analyze);
            if let Some(analyze) = analyze.filter(|_| family.sweep.groups.is_empty()) {
                return Err(analyze.error("", "an analyze test needs a test that has parameters"));
            }
            let for_analyze = own().find(|it| it.attribute("analyze").is_some());
            if let Some(check) = for_analyze.filter(|_| !family.has_analyze_test()) {
                return Err(check.error("analyze", "there is no analyze test for this to check"));
            }
            let repeated = own().filter(|it| {
                !matches!(
                    it.keyword,
                    Keyword::Parameterize | Keyword::Constraint | Keyword::TestName
                )
            });
            let size = family.name.len()
                + family.sweep.longest_id()
                + repeated.map(Directive::size).sum::<usize>();
            count += family.sweep.count();
            expanded += family.sweep.count() * size as f64;
            match family.sweep.groups.last() {
                Some(group) if count > MAX_INSTANCES => return Err(group.too_many(count)),
                Some(group) if expanded > MAX_EXPANDED_BYTES => {
                    let message = "counted for each instance, the IDs and directives pass 1 GiB";
                    return Err(group.place.error("", message));
                }
                _ => {}
            }
        }
        Ok(families)
    }

    /// The same test with only these instances, and no analyze test.
    pub(super) fn with_instances(&self, table: Vec<Choice>) -> Self {
        let sweep = Sweep { table: Some(table), ..self.sweep.clone() };
        Self { sweep, analyze: None, claims: Filtered::default(), ..self.clone() }
    }

    pub fn has_analyze_test(&self) -> bool {
        self.analyze.is_some() || self.claims.each().next().is_some()
    }

    /// Whether vvrun itself judges its analyze test.
    pub fn has_analyze_check(&self) -> bool {
        self.claims.each().next().is_some()
            || self.expects.each().any(|it| it.0.is_for_analyze)
            || self.golds.each().any(|it| it.0.is_for_analyze)
            || self.goals.each().any(|it| it.0.is_for_analyze)
    }

    /// Applies a directive that names parameters, once all of those are known.
    fn apply_with_parameters(&mut self, directive: &Directive) -> Result<(), Problem> {
        match directive.keyword {
            Keyword::Converges | Keyword::Extrapolate => {
                self.claims.add(directive, [checks::claim(directive, &self.sweep)?]);
            }
            Keyword::Compare => self.golds.add(directive, [checks::gold(directive, &self.sweep)?]),
            Keyword::Environment => {
                self.environment.add(directive, environment::variables(directive, &self.sweep)?);
            }
            _ => {}
        }
        Ok(())
    }

    /// Applies a directive in the header's order, when later parameters are not yet known.
    fn apply(
        &mut self,
        directive: &Directive,
        session: &Session,
        warnings: &mut Vec<Problem>,
    ) -> Result<(), Problem> {
        let words = || directive.value.split_whitespace();
        match directive.keyword {
            Keyword::TestName | Keyword::Include => {}
            // These wait for `apply_with_parameters`.
            Keyword::Converges | Keyword::Extrapolate | Keyword::Compare | Keyword::Environment => {
            }
            Keyword::Performance => self.goals.add(directive, [checks::goal(directive)?]),
            Keyword::Resources => self.resources.add(directive, resources(directive)?),
            Keyword::Cover => {
                let cover = directive.required()?.parse();
                self.cover = Some(cover.map_err(|it| directive.error(&directive.value, it))?);
            }
            Keyword::Constraint => {
                let (text, place) = (directive.required()?.to_owned(), directive.place.clone());
                self.sweep.constraints.push(Constraint { text, place });
            }
            Keyword::Expect => self.expects.add(directive, checks::expectations(directive)?),
            Keyword::Parameterize => self.sweep.add(match directive.attribute("generator") {
                Some(_) => {
                    self.generators.extend(
                        words().next().filter(|it| !it.starts_with('/')).map(str::to_owned),
                    );
                    generate(directive, &self.name, &self.file.directory(), session)?
                }
                None => Group::parse(directive, warnings)?,
            })?,
            Keyword::Analyze => self.analyze = Some(Invocation::new(directive.required()?)),
            Keyword::DependsOn => {
                let depends = Dependency::parse(
                    directive.required()?,
                    &directive.attributes,
                    &directive.place,
                )?;
                self.depends.add(directive, depends);
            }
            Keyword::Keywords => {
                if let Some(bad) = words().find(|it| !is_word(it)) {
                    let message = format!("`{bad}` cannot be a keyword; part keywords with blanks");
                    return Err(directive.error(bad, message));
                }
                warn_of_comment(directive, &directive.value, warnings);
                self.keywords.add(directive, words().map(str::to_owned));
            }
            Keyword::Enable => self.enable(directive)?,
            Keyword::SkipIf => {
                let expression = directive.required()?;
                let holds = session.python.holds(expression).map_err(|error| {
                    directive.error(expression, format!("`skipif` cannot be evaluated: {error:#}"))
                })?;
                let reason = directive.attribute("reason").filter(|it| !it.is_empty());
                if holds {
                    self.disabled =
                        Some(reason.map_or_else(
                            || format!("{expression} evaluated to True"),
                            str::to_owned,
                        ));
                }
            }
            Keyword::Timeout => {
                let seconds = time::parse_seconds(directive.required()?);
                self.timeouts
                    .add(directive, [seconds.map_err(|it| directive.error(&directive.value, it))?]);
            }
            Keyword::Link | Keyword::Copy => {
                let is_copy = directive.keyword == Keyword::Copy;
                let file = |source, target| WorkingFile { source, target, is_copy };
                let files: Vec<_> = match directive.attribute("rename") {
                    Some(_) => {
                        pairs(directive)?.into_iter().map(|it| file(it.0, Some(it.1))).collect()
                    }
                    None => words()
                        .map(|it| Ok(file(relative(directive, it)?, None)))
                        .collect::<Result<_, _>>()?,
                };
                self.working_files.add(directive, files);
            }
            Keyword::Sources => self.sources.extend(words().map(str::to_owned)),
            Keyword::Watch => {
                self.declarations.add(directive, [()]);
                self.watched.add(directive, words().map(str::to_owned));
            }
            Keyword::Baseline => match Invocation::new(directive.required()?) {
                Invocation::Script(it) if it.contains(',') => {
                    self.baseline_copies.add(directive, pairs(directive)?)
                }
                script => self.baseline_scripts.add(directive, [script]),
            },
            Keyword::Preload => self.preloads.add(directive, [directive.value.clone()]),
        }
        Ok(())
    }

    fn enable(&mut self, directive: &Directive) -> Result<(), Problem> {
        for (name, text) in &directive.attributes {
            let conditions =
                if name.starts_with("platform") { &mut self.platforms } else { &mut self.options };
            conditions.push(directive.place.expression(text, Slash::Allowed)?);
        }
        let message = match &*directive.value.to_lowercase() {
            "" | "true" => return Ok(()),
            "false" if directive.attributes.is_empty() => {
                self.disabled = Some("disabled".to_owned());
                return Ok(());
            }
            "false" => "`enable : false` cannot have a platform or option condition",
            _ => "the value of `enable` is `true` or `false`",
        };
        Err(directive.error(&directive.value, message))
    }
}

/// Reads `name` or `name (depends on=a, result=..., expect=...)`.
fn declared_name(directive: &Directive) -> Result<(&str, Vec<Dependency>), Problem> {
    let value = directive.required()?;
    let (name, rest) = value
        .split_at(value.find(|it: char| it == '(' || it.is_whitespace()).unwrap_or(value.len()));
    if !is_word(name) {
        return Err(directive.error(name, format!("`{name}` cannot name a test")));
    }
    let (attributes, rest) = header::attributes(rest, &directive.place)?;
    if !rest.is_empty() && !rest.starts_with('#') {
        return Err(directive.error(rest, "a `testname` directive declares one name"));
    }
    if let Some((name, _)) =
        attributes.iter().find(|it| !matches!(&*it.0, "depends on" | "result" | "expect"))
    {
        let message =
            format!("a test name takes `depends on`, `result` and `expect`, not `{name}`");
        return Err(directive.error(name, message));
    }
    let patterns = header::attribute(&attributes, "depends on").unwrap_or_default();
    Ok((name, Dependency::parse(patterns, &attributes, &directive.place)?))
}

/// Reads `licence memory=4G seats=${np}`.
fn resources(directive: &Directive) -> Result<Vec<(String, String)>, Problem> {
    let text = directive.required()?.split('=').map(str::trim).collect::<Vec<_>>().join("=");
    let resource = |word: &str| {
        let (name, amount) = word.split_once('=').unwrap_or((word, "1"));
        if !amount.contains('$') {
            resources::amount(amount).map_err(|message| directive.error(amount, message))?;
        }
        Ok((name.to_owned(), amount.to_owned()))
    };
    text.split([' ', '\t', ',']).filter(|it| !it.is_empty()).map(resource).collect()
}

fn pairs(directive: &Directive) -> Result<Vec<(String, String)>, Problem> {
    let pair = |text: &str| match text.split(',').collect::<Vec<_>>()[..] {
        [source, target] if !source.is_empty() && !target.is_empty() => {
            Ok((relative(directive, source)?, relative(directive, target)?))
        }
        _ => Err(directive.error(text, format!("`{text}` is not a pair `source,target`"))),
    };
    close_up_commas(&directive.value).split_whitespace().map(pair).collect()
}
