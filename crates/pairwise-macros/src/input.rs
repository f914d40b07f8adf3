//! Reads the attribute and its function.

use proc_macro2::{Group, TokenStream};
use quote::ToTokens;
use syn::{
    Error, Expr, FnArg, Ident, ItemFn, LitInt, LitStr, Pat, PatType, Path, Result, Token, Type,
    ext::IdentExt,
    parse::{ParseStream, Parser},
    parse_quote,
    punctuated::Punctuated,
};

use crate::spelling;

pub struct Test {
    pub options: TokenStream,
    pub function: ItemFn,
}

#[derive(Default)]
pub struct Settings {
    pub order: Option<LitInt>,
    pub seed: u64,
    /// Each as the model reads it, with the tokens to blame.
    pub constraints: Vec<(String, TokenStream)>,
}

pub struct Argument {
    pub name: Ident,
    pub values: Values,
}

pub enum Values {
    Listed(Vec<Expr>),
    /// Only the enum's own macro can list them.
    VariantsOf(Path),
}

impl Test {
    pub fn parse(options: TokenStream, function: TokenStream) -> Result<Self> {
        let not_a_function = |error: Error| {
            Error::new(error.span(), format!("`#[pairwise]` goes on a function: {error}"))
        };
        Ok(Self { options, function: syn::parse2(function).map_err(not_a_function)? })
    }

    /// Reads `[variants] (options) function`, and lists the variants on the argument that waits.
    pub fn with_variants(tokens: TokenStream) -> Result<Self> {
        let parts = |input: ParseStream| {
            Ok((input.parse::<Group>()?, input.parse::<Group>()?, input.parse()?))
        };
        let (variants, options, function) = parts.parse2(tokens)?;
        let variants = Punctuated::<Expr, Token![,]>::parse_terminated.parse2(variants.stream())?;
        let mut test = Self::parse(options.stream(), function)?;
        for input in &mut test.function.sig.inputs {
            if let FnArg::Typed(typed) = input
                && let Values::VariantsOf(path) = values(typed)?
            {
                let variants = variants.iter();
                typed.attrs.push(parse_quote!(#[values(#(#path::#variants),*)]));
                break;
            }
        }
        Ok(test)
    }

    pub fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        let option = syn::meta::parser(|meta| {
            match meta.path.to_token_stream().to_string().as_str() {
                "order" => settings.order = Some(meta.value()?.parse()?),
                "seed" => settings.seed = meta.value()?.parse::<LitInt>()?.base10_parse()?,
                "constraint" if meta.input.peek(Token![=]) => {
                    let text: LitStr = meta.value()?.parse()?;
                    settings.constraints.push((text.value(), text.into_token_stream()));
                }
                "constraint" => {
                    let group: Group = meta.input.parse()?;
                    settings
                        .constraints
                        .push((spelling::constraint(group.stream()), group.into_token_stream()));
                }
                _ => return Err(meta.error("the options are `order`, `seed` and `constraint`")),
            }
            Ok(())
        });
        option.parse2(self.options.clone())?;
        Ok(settings)
    }

    pub fn arguments(&self) -> Result<Vec<Argument>> {
        let signature = &self.function.sig;
        if signature.inputs.is_empty() {
            return Err(Error::new_spanned(
                signature,
                "the function has no arguments to vary; use `#[test]`",
            ));
        }
        let argument = |input: &FnArg| {
            if let FnArg::Typed(typed) = input
                && let Pat::Ident(pattern) = &*typed.pat
            {
                return Ok(Argument { name: pattern.ident.unraw(), values: values(typed)? });
            }
            Err(Error::new_spanned(input, "each argument needs a plain name, as in `os: Os`"))
        };
        signature.inputs.iter().map(argument).collect()
    }
}

fn values(argument: &PatType) -> Result<Values> {
    if let Some(list) = argument.attrs.iter().find(|attribute| attribute.path().is_ident("values"))
    {
        let values = list.parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
        return match values.is_empty() {
            true => Err(Error::new_spanned(list, "list at least one value")),
            false => Ok(Values::Listed(values.into_iter().collect())),
        };
    }
    let mut kind = &*argument.ty;
    // A type that came through another macro is wrapped.
    while let Type::Group(group) = kind {
        kind = &group.elem;
    }
    if let Type::Path(kind) = kind
        && let Some(last) = kind.path.segments.last().filter(|last| last.arguments.is_none())
    {
        let name = last.ident.to_string();
        if name == "bool" {
            return Ok(Values::Listed(vec![parse_quote!(false), parse_quote!(true)]));
        } else if name.starts_with(char::is_uppercase) && name != "String" {
            return Ok(Values::VariantsOf(kind.path.clone()));
        }
    }
    let message = "list this argument's values, as in `#[values(1, 2, 8)] threads: u32`; only a `bool` or an enum that derives `Values` needs no list";
    Err(Error::new_spanned(argument, message))
}
