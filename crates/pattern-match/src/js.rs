//! JavaScript predicates. Each thread starts QuickJS when it first runs one.

use std::{
    cell::{Cell, LazyCell},
    time::{Duration, Instant},
};

use rquickjs::{BigInt, CatchResultExt, Context, Ctx, IntoJs, Runtime, function::Rest};
use rustc_hash::FxHashMap;

use crate::{Value, live::Scope, program::Script};

const TIME_LIMIT: Duration = Duration::from_secs(1);

thread_local! {
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
    static ENGINE: LazyCell<rquickjs::Result<Context>> = LazyCell::new(|| {
        let runtime = Runtime::new()?;
        runtime.set_memory_limit(256 << 20);
        runtime.set_interrupt_handler(Some(Box::new(|| DEADLINE.get() < Some(Instant::now()))));
        Context::full(&runtime)
    });
}

impl Script {
    pub fn new<'a>(
        code: &'a str,
        slots: &FxHashMap<&'a str, u32>,
        used: &mut Vec<(u32, &'a str)>,
    ) -> Self {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let (mut big, mut uses_big, mut quote) = (String::new(), false, None);
        for piece in code.split_inclusive(|c| !is_word(c)) {
            let (word, tail) = piece.split_at(piece.trim_end_matches(|c| !is_word(c)).len());
            let is_code = quote.is_none() && !big.ends_with('.');
            let is_number = is_code && word.starts_with(|c: char| c.is_ascii_digit());
            uses_big |= is_number && word.ends_with('n');
            let is_integer = word.starts_with("0x") || word.bytes().all(|b| b.is_ascii_digit());
            let promotes = is_number && is_integer && tail != "." && !word.ends_with('n');
            if let Some(&slot) = slots.get(word).filter(|_| is_code)
                && used.iter().all(|entry| entry.0 != slot)
            {
                used.push((slot, word));
            }
            big.extend([word, if promotes { "n" } else { "" }, tail]);
            if matches!(tail, "\"" | "'") && quote.is_none_or(|open| open == tail) {
                quote = quote.xor(Some(tail));
            }
        }
        let names: String = used.iter().map(|entry| format!(", {}", entry.1)).collect();
        let function = |code: &str| format!("(this_{names}) => ({code})");
        let operators = code.replace("&&", "").replace("||", "");
        let uses_bits = ["&", "|", "^", "~", "<<", ">>"].iter().any(|op| operators.contains(op));
        let slots = used.iter().map(|entry| entry.0).collect();
        Self { slots, plain: function(code), big: function(&big), uses_big, uses_bits }
    }

    pub fn holds(&self, this: &Value, scope: Scope<'_>) -> Result<bool, String> {
        let captures = self.slots.iter().filter_map(|&slot| Some(scope.get(slot)?.to_value()));
        let values: Vec<_> = std::iter::once(this.clone()).chain(captures).collect();
        // A number holds 53 bits, and its bit operators keep 32.
        let limit = if self.uses_bits { 1 << 31 } else { 1 << 53 };
        let mut flat = values.iter().flat_map(|v| v.as_slice().unwrap_or(std::slice::from_ref(v)));
        let promotes = flat.any(|value| value.integer().is_some_and(|n| n.abs() >= limit));
        if promotes && !self.uses_big && self.plain.contains('/') {
            return Err(
                "dividing so large an integer would round it; use BigInts, as in `8n`".into()
            );
        }
        let code = if promotes && !self.uses_big { &self.big } else { &self.plain };
        DEADLINE.set(Some(Instant::now() + TIME_LIMIT));
        ENGINE.with(|engine| {
            engine.as_ref().map_err(ToString::to_string)?.with(|ctx| {
                let run = || {
                    let mut function: Option<rquickjs::Function> =
                        ctx.globals().get(code.as_str())?;
                    let function = function.take().map_or_else(|| ctx.eval(code.as_str()), Ok)?;
                    ctx.globals().set(code.as_str(), function.clone())?;
                    let arguments =
                        values.iter().map(|v| convert(&ctx, v, promotes || self.uses_big));
                    function.call((Rest(arguments.collect::<rquickjs::Result<Vec<_>>>()?),))
                };
                let result: rquickjs::Value = run().catch(&ctx).map_err(|error| {
                    error.to_string().lines().next().unwrap_or_default().to_owned()
                })?;
                result.as_bool().ok_or_else(|| "the result is neither true nor false".into())
            })
        })
    }
}

fn convert<'js>(
    ctx: &Ctx<'js>,
    value: &Value,
    big: bool,
) -> rquickjs::Result<rquickjs::Value<'js>> {
    match value {
        Value::Int(integer) if big => BigInt::from_i64(ctx.clone(), *integer)?.into_js(ctx),
        Value::UInt(integer) => BigInt::from_u64(ctx.clone(), *integer)?.into_js(ctx),
        Value::Int(_) | Value::Float(_) => value.as_f64().into_js(ctx),
        Value::Bool(truth) => truth.into_js(ctx),
        Value::Str(text) => (**text).into_js(ctx),
        Value::Bytes(bytes) => String::from_utf8_lossy(bytes).into_owned().into_js(ctx),
        Value::Vector(values) => {
            let elements = values.iter().map(|value| convert(ctx, value, big));
            elements.collect::<rquickjs::Result<Vec<_>>>()?.into_js(ctx)
        }
    }
}
