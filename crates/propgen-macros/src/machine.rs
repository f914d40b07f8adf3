//! `#[propgen::machine]`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, Expr, FnArg, GenericArgument, Ident, ImplItem, ImplItemFn, ItemImpl, LitInt,
    Meta, Pat, PathArguments, Result, ReturnType, Type,
};

use crate::attributes::generator_of;

/// How a rule gets an argument.
enum Supply {
    Drawn(TokenStream),
    Shared,
    Changed,
    Taken,
}

struct Argument {
    name: Ident,
    /// Without the reference, for a value of an earlier rule.
    of_type: Type,
    supply: Supply,
}

struct Rule {
    name: Ident,
    weight: u32,
    condition: Option<Expr>,
    arguments: Vec<Argument>,
    output: Option<Type>,
}

pub fn expand(settings: TokenStream, block: TokenStream) -> Result<TokenStream> {
    if !settings.is_empty() {
        return Err(Error::new_spanned(settings, "`machine` takes no settings"));
    }
    let mut block: ItemImpl = syn::parse2(block)?;
    let (mut rules, mut invariants) = (Vec::new(), Vec::new());
    for item in &mut block.items {
        let ImplItem::Fn(method) = item else { continue };
        if let Some(attribute) = take_attribute(&mut method.attrs, "rule") {
            rules.push(rule(method, &attribute)?);
        } else if take_attribute(&mut method.attrs, "invariant").is_some() {
            let name = &method.sig.ident;
            invariants.push(checked(name, quote!(self.#name())));
        }
    }
    if rules.is_empty() {
        return Err(Error::new_spanned(&block.self_ty, "no method has `#[rule]`"));
    }
    let earlier = || {
        rules
            .iter()
            .flat_map(|rule| &rule.arguments)
            .filter(|it| !matches!(it.supply, Supply::Drawn(_)))
    };
    let wanted = Vec::from_iter(earlier().map(|it| text(&it.of_type)));
    let made = Vec::from_iter(rules.iter().filter_map(|rule| Some(text(rule.product(&wanted)?.0))));
    if let Some(argument) = earlier().find(|it| !made.contains(&text(&it.of_type))) {
        let message = "no rule returns a type that is written this way; to generate the argument, take it by value";
        return Err(Error::new_spanned(&argument.of_type, message));
    }
    let table =
        rules.iter().map(|Rule { name, weight, .. }| quote!((::core::stringify!(#name), #weight)));
    let (values, call) =
        (Ident::new("values", Span::mixed_site()), Ident::new("call", Span::mixed_site()));
    let conditions = rules.iter().map(|rule| rule.may_run(&values));
    let calls = rules.iter().map(|rule| rule.call(&call, &wanted));
    let (numbers, own) = (Vec::from_iter(0..rules.len()), &block.self_ty);
    let (parameters, _, bounds) = block.generics.split_for_impl();
    Ok(quote! {
        #block

        #[automatically_derived]
        impl #parameters ::propgen::state::Machine for #own #bounds {
            const RULES: &'static [(&'static str, u32)] = &[#(#table),*];

            fn may_run(&self, rule: usize, #values: &::propgen::__private::Values) -> bool {
                match rule { #(#numbers => #conditions,)* _ => false }
            }

            fn run_rule(&mut self, rule: usize, mut #call: ::propgen::__private::Call<'_>) {
                match rule { #(#numbers => { #calls })* _ => {} }
            }

            fn check_invariants(&mut self) {
                #(#invariants)*
            }
        }
    })
}

fn text(of_type: &Type) -> String {
    of_type.to_token_stream().to_string()
}

fn take_attribute(attributes: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    let at = attributes.iter().position(|attribute| attribute.path().is_ident(name))?;
    Some(attributes.remove(at))
}

/// Anything but `()`, a `bool` or a `Result` is refused here, so that no failure is dropped.
fn checked(name: &Ident, result: TokenStream) -> TokenStream {
    quote_spanned!(name.span()=> {
        #[allow(clippy::let_unit_value)]
        let __propgen_result = #result;
        ::propgen::__private::holds(::core::stringify!(#name), __propgen_result);
    })
}

fn rule(method: &mut ImplItemFn, attribute: &Attribute) -> Result<Rule> {
    let signature = &mut method.sig;
    if signature.asyncness.is_some() || signature.receiver().is_none_or(|it| it.reference.is_none())
    {
        return Err(Error::new_spanned(
            &signature.ident,
            "a rule takes `&mut self` or `&self`, and is not async",
        ));
    }
    let output = if let ReturnType::Type(_, output) = &signature.output {
        Some((**output).clone())
    } else {
        None
    };
    let mut rule = Rule {
        name: signature.ident.clone(),
        weight: 1,
        condition: None,
        arguments: Vec::new(),
        output,
    };
    if !matches!(attribute.meta, Meta::Path(_)) {
        attribute.parse_nested_meta(|setting| {
            match setting.path.get_ident().map(Ident::to_string).as_deref() {
                Some("when") => rule.condition = Some(setting.value()?.parse()?),
                Some("weight") => {
                    rule.weight = setting.value()?.parse::<LitInt>()?.base10_parse()?
                }
                _ => return Err(setting.error("expected `when = CONDITION` or `weight = N`")),
            }
            Ok(())
        })?;
    }
    for (at, input) in signature.inputs.iter_mut().enumerate() {
        let FnArg::Typed(argument) = input else { continue };
        let has_generator = argument.attrs.iter().any(|it| it.path().is_ident("with"));
        let (of_type, supply) = match &*argument.ty {
            of_type if take_attribute(&mut argument.attrs, "take").is_some() => {
                (of_type, Supply::Taken)
            }
            Type::Reference(to) if !has_generator && to.mutability.is_some() => {
                (&*to.elem, Supply::Changed)
            }
            Type::Reference(to) if !has_generator => (&*to.elem, Supply::Shared),
            of_type => (of_type, Supply::Drawn(generator_of(&argument.attrs, of_type)?)),
        };
        let name = match &*argument.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => format_ident!("__propgen_{at}"),
        };
        rule.arguments.push(Argument { name, of_type: of_type.clone(), supply });
        take_attribute(&mut argument.attrs, "with");
    }
    Ok(rule)
}

/// The first parameter of a type with this name.
fn inside<'a>(of_type: &'a Type, name: &str) -> Option<&'a Type> {
    let Type::Path(path) = of_type else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == name)?;
    let PathArguments::AngleBracketed(parameters) = &last.arguments else { return None };
    if let GenericArgument::Type(first) = parameters.args.first()? { Some(first) } else { None }
}

impl Rule {
    /// The type that it returns for later rules, and whether that is in a `Result` and in an `Option`.
    fn product(&self, wanted: &[String]) -> Option<(&Type, bool, bool)> {
        let output = self.output.as_ref()?;
        let success = inside(output, "Result");
        let (plain, may_fail) = (success.unwrap_or(output), success.is_some());
        let forms = [
            Some((plain, may_fail, false)),
            inside(plain, "Option").map(|it| (it, may_fail, true)),
        ];
        forms.into_iter().flatten().find(|form| wanted.contains(&text(form.0)))
    }

    fn may_run(&self, values: &Ident) -> TokenStream {
        let earlier = || self.arguments.iter().filter(|it| !matches!(it.supply, Supply::Drawn(_)));
        let has_values = earlier().map(|Argument { of_type, .. }| {
            let alike = || earlier().filter(|it| text(&it.of_type) == text(of_type));
            let shared = alike().filter(|it| matches!(it.supply, Supply::Shared)).count();
            // One value can stand for all the shared arguments.
            let count = alike().count() - shared + shared.min(1);
            quote!(#values.has::<#of_type>(#count))
        });
        let (condition, is_on) = (self.condition.iter(), self.weight > 0);
        quote!(#is_on #(&& #has_values)* #(&& { #condition })*)
    }

    fn call(&self, call: &Ident, wanted: &[String]) -> TokenStream {
        // Values are taken before any is shared, and generators may use them all.
        let [mut taken, mut shared, mut drawn, mut after] = [const { Vec::new() }; 4];
        for (at, Argument { name, of_type, supply }) in self.arguments.iter().enumerate() {
            let held = format_ident!("__propgen_held_{at}");
            match supply {
                Supply::Taken => taken.push(quote!(let #name = #call.take::<#of_type>(#at).1;)),
                Supply::Changed => {
                    taken.push(quote!(let mut #held = #call.take::<#of_type>(#at); let #name = &mut #held.1;));
                    after.push(quote!(#call.give_back(#held);));
                }
                Supply::Shared => shared
                    .push(quote!(let #held = #call.share::<#of_type>(#at); let #name = &*#held;)),
                Supply::Drawn(generator) => {
                    drawn.push(quote_spanned!(generator.span()=> let #name = #call.draw::<#of_type>(#at, #generator);));
                }
            }
        }
        let (name, arguments) = (&self.name, self.arguments.iter().map(|it| &it.name));
        let mut result = quote!(self.#name(#(#arguments),*));
        let run = match self.product(wanted) {
            None => checked(name, result),
            Some((_, may_fail, is_optional)) => {
                if may_fail {
                    result = quote_spanned!(name.span()=> ::propgen::__private::succeeds(::core::stringify!(#name), #result));
                }
                if is_optional {
                    quote!(#call.keep(#result);)
                } else {
                    quote!(#call.keep(::core::option::Option::Some(#result));)
                }
            }
        };
        quote!(#(#taken)* #(#shared)* #(#drawn)* #call.start(); #run #(#after)*)
    }
}
