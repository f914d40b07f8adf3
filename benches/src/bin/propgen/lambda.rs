//! A typed lambda calculus with bugs to inject into its reduction, and generators of its terms.

use propgen::{Source, element};
use proptest::prelude::{BoxedStrategy, Just, Strategy};
use proptest::sample::select;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Unit,
    Function(Box<Type>, Box<Type>),
}

#[derive(Clone, Debug)]
pub enum Term {
    Unit,
    Variable(usize),
    Lambda(Type, Box<Term>),
    Apply(Box<Term>, Box<Term>),
}

/// Reads bytes as a well-typed term, so that both libraries generate the same input type.
fn term(of: &Type, scope: &[Type], bytes: &mut std::slice::Iter<'_, u8>, depth: u8) -> Term {
    let byte = usize::from(bytes.next().copied().unwrap_or(0));
    let fitting = Vec::from_iter((0..scope.len()).filter(|&at| scope[at] == *of));
    match (byte % 3, of) {
        (1, _) if !fitting.is_empty() => Term::Variable(fitting[byte / 3 % fitting.len()]),
        (2, _) if depth < 5 => {
            let from = if byte & 4 == 0 {
                Type::Unit
            } else {
                Type::Function(Type::Unit.into(), Type::Unit.into())
            };
            let function = term(
                &Type::Function(from.clone().into(), of.clone().into()),
                scope,
                bytes,
                depth + 1,
            );
            Term::Apply(function.into(), term(&from, scope, bytes, depth + 1).into())
        }
        (_, Type::Unit) => Term::Unit,
        (_, Type::Function(from, to)) => Term::Lambda(
            (**from).clone(),
            term(to, &[&[(**from).clone()], scope].concat(), bytes, depth).into(),
        ),
    }
}

impl Term {
    fn type_in(&self, scope: &[Type]) -> Option<Type> {
        match self {
            Self::Unit => Some(Type::Unit),
            Self::Variable(at) => scope.get(*at).cloned(),
            Self::Lambda(from, body) => Some(Type::Function(
                from.clone().into(),
                body.type_in(&[std::slice::from_ref(from), scope].concat())?.into(),
            )),
            Self::Apply(function, argument) => match function.type_in(scope)? {
                Type::Function(from, to) if *from == argument.type_in(scope)? => Some(*to),
                _ => None,
            },
        }
    }

    /// Replaces each variable, given its index and the number of binders above it.
    fn rewrite(&self, depth: usize, by: &dyn Fn(usize, usize) -> Self) -> Self {
        match self {
            Self::Unit => Self::Unit,
            Self::Variable(at) => by(*at, depth),
            Self::Lambda(from, body) => {
                Self::Lambda(from.clone(), body.rewrite(depth + 1, by).into())
            }
            Self::Apply(a, b) => {
                Self::Apply(a.rewrite(depth, by).into(), b.rewrite(depth, by).into())
            }
        }
    }

    fn reduce(&self, bug: u8) -> Self {
        match self {
            Self::Lambda(from, body) => Self::Lambda(from.clone(), body.reduce(bug).into()),
            Self::Apply(function, argument) => match (function.reduce(bug), argument.reduce(bug)) {
                (Self::Lambda(_, body), argument) => body.rewrite(0, &|at, depth| match at {
                    _ if at == depth && bug != 1 => argument.rewrite(0, &|free, bound| {
                        let is_shifted =
                            bug != 2 && (free >= bound || bug == 3) && (free != bound || bug != 4);
                        Self::Variable(free + if is_shifted { depth } else { 0 })
                    }),
                    _ => Self::Variable(at - usize::from(at > depth && bug != 5)),
                }),
                (function, argument) => Self::Apply(function.into(), argument.into()),
            },
            _ => self.clone(),
        }
    }
}

pub fn keeps_its_type(term: &Term, bug: u8) -> bool {
    term.reduce(bug).type_in(&[]) == Some(Type::Unit)
}

pub fn from_bytes(bytes: &[u8]) -> Term {
    term(&Type::Unit, &[], &mut bytes.iter(), 0)
}

/// The ways to make a term of a type. Both libraries' generators pick one evenly.
#[derive(Clone, Debug)]
enum Form {
    Introduce,
    Variable(usize),
    ApplyTo(Type),
}

fn forms(of: &Type, scope: &[Type], depth: u8) -> Vec<Form> {
    let variables = (0..scope.len()).filter(|&at| scope[at] == *of).map(Form::Variable);
    let arguments = [Type::Unit, Type::Function(Type::Unit.into(), Type::Unit.into())];
    let applications = arguments.into_iter().filter(|_| depth < 5).map(Form::ApplyTo);
    [Form::Introduce].into_iter().chain(variables).chain(applications).collect()
}

pub fn our_term(source: &mut Source, of: &Type, scope: &[Type], depth: u8) -> Term {
    match (source.draw(element(forms(of, scope, depth))), of) {
        (Form::Variable(at), _) => Term::Variable(at),
        (Form::Introduce, Type::Unit) => Term::Unit,
        (Form::Introduce, Type::Function(from, to)) => {
            let body = our_term(source, to, &[&[(**from).clone()], scope].concat(), depth);
            Term::Lambda((**from).clone(), body.into())
        }
        (Form::ApplyTo(from), _) => {
            let function = our_term(
                source,
                &Type::Function(from.clone().into(), of.clone().into()),
                scope,
                depth + 1,
            );
            Term::Apply(function.into(), our_term(source, &from, scope, depth + 1).into())
        }
    }
}

pub fn their_term(of: Type, scope: Vec<Type>, depth: u8) -> BoxedStrategy<Term> {
    let forms = select(forms(&of, &scope, depth));
    let build = move |form| match (form, of.clone()) {
        (Form::Variable(at), _) => Just(Term::Variable(at)).boxed(),
        (Form::Introduce, Type::Unit) => Just(Term::Unit).boxed(),
        (Form::Introduce, Type::Function(from, to)) => {
            let body = their_term(*to, [&[(*from).clone()], &scope[..]].concat(), depth);
            body.prop_map(move |body| Term::Lambda((*from).clone(), body.into())).boxed()
        }
        (Form::ApplyTo(from), of) => {
            let function = their_term(
                Type::Function(from.clone().into(), of.into()),
                scope.clone(),
                depth + 1,
            );
            (function, their_term(from, scope.clone(), depth + 1))
                .prop_map(|(a, b)| Term::Apply(a.into(), b.into()))
                .boxed()
        }
    };
    forms.prop_flat_map(build).boxed()
}
