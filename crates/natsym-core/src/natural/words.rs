//! Plausible values for a column, by the words in its name.

pub use super::matching::NOUNS;
use super::{Numbers, Values};
use crate::scalar::date;

pub const ISO_DATE: &str = "yyyy-MM-dd";
pub const YEAR: &str = "year yr";
pub const DATE_PARTS: &str = "year yr month mon moy day hour hr hh minute min second sec mm";

/// Things that are known by a code, and not by a number.
const CODED: &str = "station sensor device";

/// The words of a name, and values with `|` between them. `~` starts a pattern and `@` a date.
#[rustfmt::skip]
const TEXTS: &[(&str, &str)] = &[
    ("email mail", r"~(anna|ben|carla|david|elena|felix)\.(smith|jones|lee|garcia)@example\.(com|org)"),
    (CODED, "~[A-Z]{3}00[0-9]{3}"),
    ("ip host addr remote client", r"~(10|172|192)\.[1-9][0-9]\.[1-9][0-9]?\.[1-9][0-9]"),
    ("url endpoint path uri page resource link", "/index.html|/about|/products/42|/images/logo.png|/search|/cart|/login"),
    ("timestamp datetime ts", "@yyyy-MM-dd HH:mm:ss"),
    ("date dob birthday dt created updated", "@yyyy-MM-dd"),
    ("time arrival departure arr dep", "@HH:mm"),
    ("zip zipcode postcode postal", "~[1-9][0-9]{4}"),
    ("phone mobile tel", "~555-01[0-9]{2}"),
    ("method verb", "GET|POST|PUT|DELETE|HEAD"),
    ("protocol", "HTTP/1.0|HTTP/1.1"),
    ("level severity", "INFO|WARN|ERROR|DEBUG"),
    ("gender sex", "M|F"),
    ("gender sex", "male|female"),
    ("flag active", "true|false"),
    ("flag", "Y|N"),
    ("flag", "yes|no"),
    ("status", "open|closed|pending|active|complete|cancelled"),
    ("state", "CA|NY|TX|WA|GA|FL|IL|OH"),
    ("country nation", "Canada|France|Germany|India|Japan|Brazil|United States"),
    ("country", "US|UK|DE|FR|IN|JP"),
    ("city town location", "Austin|Boston|Chicago|Denver|London|Paris|Tokyo|Seattle"),
    ("airport origin dest destination iata", "LAX|JFK|ORD|SFO|ATL|SEA|DEN|BOS"),
    ("carrier airline", "AA|DL|UA|WN|BA"),
    ("region zone", "north|south|east|west"),
    ("genre", "Drama|Comedy|Action|Horror|Romance|Thriller"),
    ("title movie film book song", "Casablanca|Vertigo|Metropolis|Rebecca|Dracula|Emma|Ulysses"),
    ("department dept", "Sales|Finance|Engineering|Marketing|Support"),
    ("job occupation role profession", "teacher|engineer|nurse|driver|clerk|artist"),
    ("category type kind class", "Books|Music|Sports|Garden|Toys|Home|Electronics"),
    ("product item", "laptop|chair|kettle|lamp|camera|desk|phone"),
    ("subject course", "math|physics|history|biology|art"),
    ("color colour", "red|green|blue|black|white"),
    ("currency", "USD|EUR|GBP|JPY"),
    ("symbol ticker stock", "AAPL|MSFT|IBM|ORCL|INTC"),
    ("weekday", "Monday|Tuesday|Wednesday|Thursday|Friday|Saturday|Sunday"),
    ("surname lastname last", "Smith|Jones|Garcia|Lee|Patel|Novak|Brown"),
    ("name user customer student employee author person player passenger friend", "Alice|Bob|Carol|David|Elena|Frank|Grace|Henry|Irene|Jack"),
    ("text comment message msg description review tweet body", "good service|arrived late|works as expected|disk is nearly full|would buy again"),
];

/// The words of a name, and the range and the decimals of its numbers.
#[rustfmt::skip]
const NUMBERS: &[(&str, f64, f64, usize)] = &[
    ("id key no sk", 1.0, 999.0, 0),
    ("status response", 200.0, 504.0, 0),
    ("flag survived label active", 0.0, 1.0, 0),
    ("class pclass level tier rank", 1.0, 3.0, 0),
    ("age", 18.0, 80.0, 0),
    (YEAR, 1990.0, 2024.0, 0),
    ("month mon moy", 1.0, 12.0, 0),
    ("day", 1.0, 28.0, 0),
    ("hour hr hh", 0.0, 23.0, 0),
    ("minute min second sec mm", 0.0, 59.0, 0),
    ("rating stars", 1.0, 5.0, 1),
    ("score grade mark percent pct humidity", 0.0, 100.0, 1),
    ("lat latitude", -60.0, 70.0, 4),
    ("lon lng long longitude", -180.0, 180.0, 4),
    ("temp temperature", -10.0, 40.0, 1),
    ("salary income wage", 20_000.0, 120_000.0, 2),
    ("price amount cost total revenue sales balance fare spent", 5.0, 500.0, 2),
    ("quantity qty count units num number", 1.0, 20.0, 0),
    ("discount rate ratio probability", 0.0, 1.0, 2),
    ("distance miles km size bytes length volume views", 10.0, 5000.0, 1),
    ("duration delay", 1.0, 180.0, 1),
    ("timestamp ts epoch time", 1.4e9, 1.7e9, 0),
    ("zip zipcode", 10_000.0, 99_999.0, 0),
];

pub fn nouns() -> Values {
    Values::one_of(NOUNS.split(' '))
}

/// The words of `customerId` or `customer_id`, last first, as the last says what the thing is.
fn words_of(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut after_lower = false;
    for c in name.chars() {
        words.extend((!c.is_alphabetic() || c.is_uppercase() && after_lower).then(String::new));
        words
            .last_mut()
            .into_iter()
            .for_each(|word| word.extend(c.to_lowercase().filter(|c| c.is_alphabetic())));
        after_lower = c.is_lowercase();
    }
    words.reverse();
    // A city's name is a city, and a station's id is a station's code.
    let is_coded = words.iter().any(|word| lists(CODED, word));
    words.sort_by_key(|word| word == "name" || is_coded && word == "id");
    words
}

fn lists(keys: &str, word: &str) -> bool {
    keys.split(' ').any(|key| {
        key == word
            || word.strip_suffix('s') == Some(key)
            || key == "id" && word.len() > 5 && word.ends_with(key)
    })
}

fn numbers_for(word: &str) -> Option<Numbers> {
    NUMBERS
        .iter()
        .find(|it| lists(it.0, word))
        .map(|&(_, low, high, decimals)| Numbers::uniform(low, high, Some(decimals)))
}

fn all_words(names: &[String]) -> impl Iterator<Item = String> {
    let (generic, specific): (Vec<_>, Vec<_>) = names.iter().partition(|name| *name == "key");
    specific.into_iter().chain(generic).flat_map(|name| words_of(name))
}

pub fn numbers_named(names: &[String]) -> Option<Numbers> {
    all_words(names).find_map(|word| numbers_for(&word))
}

/// Whether the first name that suggests numbers at all is one of these words.
pub fn names_one_of(names: &[String], words: &str) -> bool {
    all_words(names)
        .find(|word| numbers_for(word).is_some())
        .is_some_and(|word| lists(words, &word))
}

pub fn named(names: &[String]) -> Option<Values> {
    all_words(names).find_map(|word| {
        match TEXTS.iter().find(|it| lists(it.0, &word)).map(|it| it.1) {
            Some(values) if let Some(pattern) = values.strip_prefix('~') => {
                Values::pattern(pattern)
            }
            Some(values) if let Some(format) = values.strip_prefix('@') => {
                Some(Values::dates(format))
            }
            Some(values) => Some(Values::one_of(values.split('|'))),
            None => numbers_for(&word).map(Values::Numbers),
        }
    })
}

/// Values of the same sort as `example`, in its style, that differ from it.
pub fn others_like(example: &str) -> Vec<String> {
    if let Some(inner) = example
        .strip_prefix('"')
        .and_then(|it| it.strip_suffix('"'))
        .filter(|it| !it.starts_with('"'))
    {
        return others_like(inner).iter().map(|other| format!("\"{other}\"")).collect();
    }
    if let Ok(day) = date::parse(example, ISO_DATE, date::Reading::Checked)
        && example.len() == ISO_DATE.len()
    {
        return [1, -1, 2]
            .iter()
            .flat_map(|by| date::format(day + by * date::DAY, ISO_DATE))
            .collect();
    }
    if let Ok(number @ ..0) = example.parse::<i32>() {
        return [1, 2, 3].map(|by| (i64::from(number) + by).to_string()).into();
    }
    let styled = |word: &str| match example {
        _ if example == example.to_uppercase() => word.to_uppercase(),
        _ if example == example.to_lowercase() => word.to_lowercase(),
        _ => word[..1].to_uppercase() + &word[1..].to_lowercase(),
    };
    let family = TEXTS
        .iter()
        .map(|it| it.1.split('|'))
        .find(|family| family.clone().any(|it| it.eq_ignore_ascii_case(example)));
    let is_code = example.chars().any(|c| c.is_ascii_digit())
        || example.len() <= 2
        || example.len() <= 5 && example == example.to_uppercase();
    let last = example.rfind(|c: char| c.is_ascii_alphanumeric());
    let mut others: Vec<_> = match (family, last) {
        (Some(family), _) => family.map(styled).collect(),
        (None, Some(at)) if is_code => {
            let byte = example.as_bytes()[at];
            let (first, size) =
                if byte.is_ascii_digit() { (b'0', 10) } else { (b'A' | byte & 0x20, 26) };
            let shifted = |by: u8| {
                format!(
                    "{}{}{}",
                    &example[..at],
                    char::from(first + (byte - first + by) % size),
                    &example[at + 1..]
                )
            };
            [1, size - 1, 2].map(shifted).into()
        }
        (None, Some(_)) => ["other", "unknown", "general"].map(styled).into(),
        (None, None) => NOUNS.split(' ').take(3).map(str::to_owned).collect(),
    };
    others.retain(|other| !other.eq_ignore_ascii_case(example));
    others
}
