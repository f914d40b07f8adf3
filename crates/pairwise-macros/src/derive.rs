use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, Result, Visibility};

pub fn expand(DeriveInput { ident, data, vis, .. }: DeriveInput) -> Result<TokenStream> {
    let Data::Enum(data) = data else {
        return Err(Error::new_spanned(ident, "only an enum can derive `Values`"));
    };
    if let Some(variant) = data.variants.iter().find(|variant| !variant.fields.is_empty()) {
        let message = "a variant with fields has no one value; list the values with `#[values(..)]` on the argument";
        return Err(Error::new_spanned(variant, message));
    }
    // Exported macros share the crate's root, so two enums of one name need different macros.
    let (span, mut hasher) = (ident.span().unwrap(), DefaultHasher::new());
    (span.file(), span.line(), span.column()).hash(&mut hasher);
    let hidden = format_ident!("__variants_of_{ident}_{:x}", hasher.finish());
    let export = matches!(vis, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    let variants = data.variants.iter().map(|variant| &variant.ident);
    Ok(quote! {
        #[doc(hidden)]
        #[allow(unused_macros, non_local_definitions)]
        #export
        macro_rules! #hidden {
            (@probe $($path:tt)*) => {};
            ($($test:tt)*) => { ::pairwise_macros::__with_variants! { [#(#variants {}),*] $($test)* } };
        }
        #[doc(hidden)]
        #[allow(unused_imports)]
        #vis use #hidden as #ident;
    })
}
