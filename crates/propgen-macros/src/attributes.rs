//! The attributes of arguments and fields, such as `#[with(...)]`.

use quote::{ToTokens, quote_spanned};
use syn::parse::Parse;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, ExprLit, Lit, Result, Type};

/// The generator that `#[with]` names, if there is one.
pub fn named_generator(attributes: &[Attribute]) -> Result<Option<Expr>> {
    match argument_of(attributes, "with")? {
        Some(Expr::Lit(ExprLit { lit: Lit::Str(text), .. })) => {
            let quoted = text.to_token_stream();
            let mend = format!(
                "write `regex({quoted})`, with the feature `regex`, or `just({quoted}.to_owned())`"
            );
            Err(Error::new_spanned(text, format!("a string is not a generator: {mend}")))
        }
        generator => Ok(generator),
    }
}

/// The generator of an argument: the one that it names, or its type's.
pub fn generator_of(attributes: &[Attribute], of_type: &Type) -> Result<proc_macro2::TokenStream> {
    let message = match (named_generator(attributes)?, of_type) {
        (_, Type::Infer(_) | Type::ImplTrait(_)) => "write out the argument's type",
        (Some(generator), _) => return Ok(generator.into_token_stream()),
        (None, Type::Reference(to)) if to.lifetime.is_none() => {
            "a reference cannot be generated: take an owned value, such as a `String` or a `Vec`"
        }
        (None, _) => return Ok(quote_spanned!(of_type.span()=> ::propgen::any::<#of_type>())),
    };
    Err(Error::new_spanned(of_type, message))
}

/// The argument of the attribute called `name`, if there is one.
pub fn argument_of<T: Parse>(attributes: &[Attribute], name: &str) -> Result<Option<T>> {
    let mut found = attributes.iter().filter(|attribute| attribute.path().is_ident(name));
    match (found.next(), found.next()) {
        (_, Some(second)) => Err(Error::new_spanned(second, format!("`{name}` is given twice"))),
        (first, None) => first.map(Attribute::parse_args).transpose(),
    }
}
