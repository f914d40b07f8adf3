//! Probability distributions, under scipy's names and parameters: shapes, then `loc` and `scale`.

use std::f64::consts::{E, PI, SQRT_2};
use std::sync::Arc;

use statrs::distribution::{
    Beta, Binomial, Cauchy, ChiSquared, ContinuousCDF, DiscreteCDF, FisherSnedecor, Gamma,
    Hypergeometric, Laplace, NegativeBinomial, Normal, Poisson, StudentsT, Triangular,
};
use statrs::function::{beta::ln_beta, factorial::ln_binomial};

/// A distribution, known by its quantiles.
#[derive(Clone, Debug)]
pub enum Law {
    Family {
        family: &'static Family,
        shapes: Vec<f64>,
        loc: f64,
        scale: f64,
    },
    /// Samples in rising order.
    Sampled {
        samples: Arc<[f64]>,
        is_discrete: bool,
    },
}

#[derive(Debug)]
pub struct Family {
    pub name: &'static str,
    /// The shapes by name. One that may be zero or negative ends in `?`.
    shapes: &'static str,
    form: Form,
}

/// A function of a point and the shapes.
type Curve = fn(f64, &[f64]) -> f64;

#[derive(Debug)]
enum Form {
    Quantile(Curve),
    /// The cumulative distribution of positive numbers.
    Cdf(Curve),
    /// That of whole numbers from zero.
    CountCdf(Curve),
    CountQuantile(Curve),
}

use Form::{Cdf, CountCdf, CountQuantile, Quantile};

fn normal(u: f64) -> f64 {
    Normal::standard().inverse_cdf(u)
}

fn phi(x: f64) -> f64 {
    Normal::standard().cdf(x)
}

fn gamma(x: f64, shape: f64) -> f64 {
    Gamma::new(shape, 1.0).map_or(f64::NAN, |it| it.cdf(x))
}

fn beta(x: f64, a: f64, b: f64) -> f64 {
    Beta::new(a, b).map_or(f64::NAN, |it| it.cdf(x))
}

fn chi2(x: f64, freedom: f64) -> f64 {
    ChiSquared::new(freedom).map_or(f64::NAN, |it| it.cdf(x))
}

fn exponential(u: f64) -> f64 {
    -(-u).ln_1p()
}

/// `(e^(c x) - 1) / c`, which tends to `x`.
fn box_cox(x: f64, c: f64) -> f64 {
    if c == 0.0 { x } else { (c * x).exp_m1() / c }
}

/// The quantile of a distribution that is symmetric about zero, from that of its magnitude.
fn mirrored(u: f64, magnitude: impl Fn(f64) -> f64) -> f64 {
    magnitude((2.0 * u - 1.0).abs()).copysign(u - 0.5)
}

fn truncated_normal(u: f64, a: f64, b: f64) -> f64 {
    match a {
        _ if a >= b => f64::NAN,
        // The lower tail keeps its precision.
        1.0.. => -truncated_normal(1.0 - u, -b, -a),
        _ => normal(phi(a) + u * (phi(b) - phi(a))),
    }
}

fn skew_normal(x: f64, skew: f64) -> f64 {
    const STRIPS: u32 = 200;
    let width = skew.atan() / f64::from(STRIPS);
    let owens_t: f64 = (0..STRIPS)
        .map(|at| (-0.5 * (x / ((f64::from(at) + 0.5) * width).cos()).powi(2)).exp())
        .sum();
    phi(x) - owens_t * width / PI
}

/// The sum of `k^-s` for all `k` from `from` on.
fn zeta_tail(s: f64, from: f64) -> f64 {
    let n = from + 12.0;
    let head: f64 = (0..12).map(|k| (from + f64::from(k)).powf(-s)).sum();
    head + n.powf(1.0 - s) / (s - 1.0) + n.powf(-s) / 2.0 + s * n.powf(-s - 1.0) / 12.0
}

fn beta_binomial(k: f64, [n, a, b]: [f64; 3]) -> f64 {
    let mass = |k: u64| {
        (ln_binomial(n as u64, k) + ln_beta(k as f64 + a, n - k as f64 + b) - ln_beta(a, b)).exp()
    };
    if n > 1e5 {
        f64::NAN
    } else if k >= n {
        1.0
    } else {
        (0..=k as u64).map(mass).sum()
    }
}

/// The least positive `x` at which a rising function reaches `u`.
fn invert(u: f64, whole: bool, cdf: impl Fn(f64) -> f64) -> f64 {
    let (mut low, mut high) = (if whole { -1.0 } else { 0.0 }, 1.0);
    if cdf(high).is_nan() {
        return f64::NAN;
    }
    while cdf(high) < u && high < 1e18 {
        (low, high) = (high, high * 4.0);
    }
    for _ in 0..80 {
        let middle = if whole { ((low + high) / 2.0f64).floor() } else { (low + high) / 2.0 };
        if middle <= low || high - low < high * 1e-10 {
            break;
        }
        *(if cdf(middle) < u { &mut low } else { &mut high }) = middle;
    }
    high
}

const fn family(name: &'static str, shapes: &'static str, form: Form) -> Family {
    Family { name, shapes, form }
}

#[rustfmt::skip]
pub static FAMILIES: &[Family] = &[
    family("anglit", "", Quantile(|u, _| u.sqrt().asin() - PI / 4.0)),
    family("arcsine", "", Quantile(|u, _| (PI / 2.0 * u).sin().powi(2))),
    family("bernoulli", "p?", CountCdf(|k, s| Binomial::new(s[0], 1).map_or(f64::NAN, |it| it.cdf(k as u64)))),
    family("beta", "a b", Cdf(|x, s| beta(x, s[0], s[1]))),
    family("betabinom", "n a b", CountCdf(|k, s| beta_binomial(k, [s[0], s[1], s[2]]))),
    family("betaprime", "a b", Cdf(|x, s| beta(x / (1.0 + x), s[0], s[1]))),
    family("binom", "n p?", CountCdf(|k, s| Binomial::new(s[1], s[0] as u64).map_or(f64::NAN, |it| it.cdf(k as u64)))),
    family("boltzmann", "lambda_ N", CountCdf(|k, s| (-s[0] * (k + 1.0).min(s[1])).exp_m1() / (-s[0] * s[1]).exp_m1())),
    family("bradford", "c", Quantile(|u, s| (u * s[0].ln_1p()).exp_m1() / s[0])),
    family("burr", "c d", Quantile(|u, s| (u.powf(-1.0 / s[1]) - 1.0).powf(-1.0 / s[0]))),
    family("burr12", "c d", Quantile(|u, s| (exponential(u) / s[1]).exp_m1().powf(1.0 / s[0]))),
    family("cauchy", "", Quantile(|u, _| Cauchy::new(0.0, 1.0).map_or(f64::NAN, |it| it.inverse_cdf(u)))),
    family("chi", "df", Cdf(|x, s| chi2(x * x, s[0]))),
    family("chi2", "df", Cdf(|x, s| chi2(x, s[0]))),
    family("dgamma", "a", Quantile(|u, s| mirrored(u, |u| invert(u, false, |x| gamma(x, s[0]))))),
    family("dweibull", "c", Quantile(|u, s| mirrored(u, |u| exponential(u).powf(1.0 / s[0])))),
    family("erlang", "a", Cdf(|x, s| gamma(x, s[0]))),
    family("expon", "", Quantile(|u, _| exponential(u))),
    family("exponpow", "b", Quantile(|u, s| exponential(u).ln_1p().powf(1.0 / s[0]))),
    family("exponweib", "a c", Quantile(|u, s| exponential(u.powf(1.0 / s[0])).powf(1.0 / s[1]))),
    family("f", "dfn dfd", Cdf(|x, s| FisherSnedecor::new(s[0], s[1]).map_or(f64::NAN, |it| it.cdf(x)))),
    family("fatiguelife", "c", Quantile(|u, s| (2.0 * (s[0] * normal(u) / 2.0).asinh()).exp())),
    family("fisk", "c", Quantile(|u, s| (u / (1.0 - u)).powf(1.0 / s[0]))),
    family("foldnorm", "c?", Cdf(|x, s| phi(x - s[0]) + phi(x + s[0]) - 1.0)),
    family("gamma", "a", Cdf(|x, s| gamma(x, s[0]))),
    family("genextreme", "c?", Quantile(|u, s| -box_cox((-u.ln()).ln(), s[0]))),
    family("genlogistic", "c", Quantile(|u, s| -(u.powf(-1.0 / s[0]) - 1.0).ln())),
    family("gennorm", "beta", Quantile(|u, s| mirrored(u, |u| invert(u, false, |x| gamma(x.powf(s[0]), 1.0 / s[0]))))),
    family("genpareto", "c?", Quantile(|u, s| box_cox(exponential(u), s[0]))),
    family("geom", "p", CountQuantile(|u, s| if s[0] > 1.0 { f64::NAN } else { (exponential(u) / exponential(s[0])).ceil().max(1.0) })),
    family("gibrat", "", Quantile(|u, _| normal(u).exp())),
    family("gompertz", "c", Quantile(|u, s| (exponential(u) / s[0]).ln_1p())),
    family("gumbel_l", "", Quantile(|u, _| exponential(u).ln())),
    family("gumbel_r", "", Quantile(|u, _| -(-u.ln()).ln())),
    family("halfcauchy", "", Quantile(|u, _| (PI / 2.0 * u).tan())),
    family("halflogistic", "", Quantile(|u, _| 2.0 * u.atanh())),
    family("halfnorm", "", Quantile(|u, _| normal((1.0 + u) / 2.0))),
    family("hypergeom", "M n? N?", CountCdf(|k, s| Hypergeometric::new(s[0] as u64, s[1] as u64, s[2] as u64).map_or(f64::NAN, |it| it.cdf(k as u64)))),
    family("hypsecant", "", Quantile(|u, _| (PI / 2.0 * u).tan().ln())),
    family("invgamma", "a", Cdf(|x, s| 1.0 - gamma(1.0 / x, s[0]))),
    family("invgauss", "mu", Cdf(|x, s| phi((x / s[0] - 1.0) / x.sqrt()) + (2.0 / s[0] + phi(-(x / s[0] + 1.0) / x.sqrt()).ln()).exp())),
    family("invweibull", "c", Quantile(|u, s| (-u.ln()).powf(-1.0 / s[0]))),
    family("johnsonsb", "a? b", Quantile(|u, s| 1.0 / (1.0 + E.powf((s[0] - normal(u)) / s[1])))),
    family("johnsonsu", "a? b", Quantile(|u, s| ((normal(u) - s[0]) / s[1]).sinh())),
    family("laplace", "", Quantile(|u, _| Laplace::new(0.0, 1.0).map_or(f64::NAN, |it| it.inverse_cdf(u)))),
    family("levy", "", Quantile(|u, _| normal(u / 2.0).powi(-2))),
    family("loggamma", "c", Quantile(|u, s| invert(u, false, |x| gamma(x, s[0])).ln())),
    family("logistic", "", Quantile(|u, _| (u / (1.0 - u)).ln())),
    family("loglaplace", "c", Quantile(|u, s| (mirrored(u, exponential) / s[0]).exp())),
    family("lognorm", "s", Quantile(|u, s| (s[0] * normal(u)).exp())),
    family("loguniform", "a b", Quantile(|u, s| s[0] * (s[1] / s[0]).powf(u))),
    family("lomax", "c", Quantile(|u, s| (exponential(u) / s[0]).exp_m1())),
    family("maxwell", "", Cdf(|x, _| chi2(x * x, 3.0))),
    family("moyal", "", Quantile(|u, _| -2.0 * (-normal(u / 2.0)).ln())),
    family("nakagami", "nu", Cdf(|x, s| gamma(s[0] * x * x, s[0]))),
    family("nbinom", "n p", CountCdf(|k, s| NegativeBinomial::new(s[0], s[1]).map_or(f64::NAN, |it| it.cdf(k as u64)))),
    family("norm", "", Quantile(|u, _| normal(u))),
    family("pareto", "b", Quantile(|u, s| (exponential(u) / s[0]).exp())),
    family("planck", "lambda_", CountCdf(|k, s| -(-s[0] * (k + 1.0)).exp_m1())),
    family("poisson", "mu", CountCdf(|k, s| Poisson::new(s[0]).map_or(f64::NAN, |it| it.cdf(k as u64)))),
    family("powerlaw", "a", Quantile(|u, s| u.powf(1.0 / s[0]))),
    family("randint", "low? high?", CountQuantile(|u, s| (s[0] + (u * (s[1] - s[0])).ceil() - 1.0) * if s[0] < s[1] { 1.0 } else { f64::NAN })),
    family("rayleigh", "", Quantile(|u, _| SQRT_2 * exponential(u).sqrt())),
    family("reciprocal", "a b", Quantile(|u, s| s[0] * (s[1] / s[0]).powf(u))),
    family("skewnorm", "a?", Quantile(|u, s| invert(u, false, |x| skew_normal(x - 16.0, s[0])) - 16.0)),
    family("t", "df", Quantile(|u, s| mirrored(u, |u| invert(u, false, |x| StudentsT::new(0.0, 1.0, s[0]).map_or(f64::NAN, |it| 2.0 * it.cdf(x) - 1.0))))),
    family("triang", "c?", Quantile(|u, s| Triangular::new(0.0, 1.0, s[0]).map_or(f64::NAN, |it| it.inverse_cdf(u)))),
    family("truncexpon", "b", Quantile(|u, s| exponential(u * -(-s[0]).exp_m1()))),
    family("truncnorm", "a? b?", Quantile(|u, s| truncated_normal(u, s[0], s[1]))),
    family("tukeylambda", "lam?", Quantile(|u, s| box_cox(u.ln(), s[0]) - box_cox(-exponential(u), s[0]))),
    family("uniform", "", Quantile(|u, _| u)),
    family("wald", "", Cdf(|x, _| phi((x - 1.0) / x.sqrt()) + E * E * phi(-(x + 1.0) / x.sqrt()))),
    family("weibull_max", "c", Quantile(|u, s| -(-u.ln()).powf(1.0 / s[0]))),
    family("weibull_min", "c", Quantile(|u, s| exponential(u).powf(1.0 / s[0]))),
    family("zipf", "a", CountCdf(|k, s| if s[0] > 1.0 { 1.0 - zeta_tail(s[0], k + 1.0) / zeta_tail(s[0], 1.0) } else { f64::NAN })),
];

impl Family {
    pub fn named(name: &str) -> Option<&'static Self> {
        FAMILIES.iter().find(|family| family.name == name)
    }

    fn is_discrete(&self) -> bool {
        matches!(self.form, CountCdf(_) | CountQuantile(_))
    }

    /// The distribution with these arguments, some of them by name, or what is wrong with them.
    pub fn with(&'static self, args: &[(Option<&str>, f64)]) -> Result<Law, String> {
        let shapes: Vec<_> = self.shapes.split_whitespace().collect();
        let extra = if self.is_discrete() { &["loc?"][..] } else { &["loc?", "scale"] };
        let params: Vec<_> = shapes
            .iter()
            .chain(extra)
            .map(|it| (it.trim_end_matches('?'), it.ends_with('?')))
            .collect();
        let usage = || {
            format!(
                "`{}` takes ({})",
                self.name,
                params.iter().map(|it| it.0).collect::<Vec<_>>().join(", ")
            )
        };
        let mut values: Vec<_> = shapes.iter().map(|_| f64::NAN).chain([0.0, 1.0]).collect();
        for (position, &(name, value)) in args.iter().enumerate() {
            let at = name.map_or(Some(position), |name| params.iter().position(|it| it.0 == name));
            values[at.filter(|&at| at < params.len()).ok_or_else(usage)?] = value;
        }
        for (&(name, any_sign), &value) in params.iter().zip(&values) {
            match value {
                _ if value.is_nan() => return Err(format!("{}, and `{name}` is missing", usage())),
                ..=0.0 if !any_sign => {
                    return Err(format!("{}, and `{name}` must be above 0", usage()));
                }
                _ if value.abs() > 1e7
                    && self.is_discrete()
                    && !matches!(name, "loc" | "low" | "high") =>
                {
                    return Err(format!("`{name}` is above the limit of ten million"));
                }
                _ => {}
            }
        }
        let (scale, loc) = (values.pop().unwrap_or(1.0), values.pop().unwrap_or(0.0));
        let law = Law::Family { family: self, shapes: values, loc, scale };
        match [0.01, 0.5, 0.99].map(|u| law.quantile(u)) {
            all if all.iter().all(|it| it.is_finite()) && all.is_sorted() => Ok(law),
            _ => Err(format!("{}, and these values are outside their range", usage())),
        }
    }
}

impl Law {
    /// A family that takes no shapes.
    pub fn standard(name: &str, loc: f64, scale: f64) -> Self {
        Self::Family {
            family: Family::named(name).expect("the family is listed"),
            shapes: Vec::new(),
            loc,
            scale,
        }
    }

    pub fn is_discrete(&self) -> bool {
        match self {
            Self::Family { family, .. } => family.is_discrete(),
            Self::Sampled { is_discrete, .. } => *is_discrete,
        }
    }

    pub fn is_uniform(&self) -> bool {
        matches!(self, Self::Family { family, .. } if family.name == "uniform")
    }

    /// The value below which the share `u` of the distribution lies.
    pub fn quantile(&self, u: f64) -> f64 {
        let u = u.clamp(1e-15, 1.0 - 1e-15);
        match self {
            Self::Sampled { samples, .. } => samples[(u * samples.len() as f64) as usize],
            Self::Family { family, shapes, loc, scale } => {
                let standard = match family.form {
                    Quantile(quantile) | CountQuantile(quantile) => quantile(u, shapes),
                    Cdf(cdf) | CountCdf(cdf) => invert(u, family.is_discrete(), |x| cdf(x, shapes)),
                };
                loc + scale * standard
            }
        }
    }

    /// The share of the distribution that lies below `x`.
    pub fn share_below(&self, x: f64) -> f64 {
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..50 {
            let middle = (low + high) / 2.0;
            *(if self.quantile(middle) < x { &mut low } else { &mut high }) = middle;
        }
        low
    }
}

#[cfg(test)]
#[test]
fn quantiles_agree_with_scipy() {
    let lines: Vec<_> = include_str!("../../tests/scipy_quantiles.tsv").lines().skip(1).collect();
    assert_eq!(lines.len(), FAMILIES.len());
    for line in lines {
        let [name, args, figures] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let args: Vec<_> = args.split(',').map(|arg| (None, arg.parse().unwrap())).collect();
        let law = Family::named(name).unwrap().with(&args).unwrap();
        for (u, figure) in [0.03, 0.27, 0.52, 0.81, 0.99].into_iter().zip(figures.split(' ')) {
            let (ours, theirs) = (law.quantile(u), figure.parse::<f64>().unwrap());
            assert!(
                (ours - theirs).abs() < 1e-4 * theirs.abs().max(1.0),
                "{name} at {u}: {ours}, and scipy has {theirs}"
            );
        }
    }
}
