/// The characters and case rules of a model in PICT's syntax. Other syntaxes ignore it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Dialect {
    pub(crate) separator: char,
    pub(crate) alias_separator: char,
    pub(crate) negative_prefix: char,
    pub(crate) case_sensitive: bool,
    pub(crate) lenient: bool,
}

impl Default for Dialect {
    fn default() -> Self {
        Self {
            separator: ',',
            alias_separator: '|',
            negative_prefix: '~',
            case_sensitive: false,
            lenient: false,
        }
    }
}

impl Dialect {
    /// What stands between values. The default is `,`.
    pub fn separator(self, separator: char) -> Self {
        Self { separator, ..self }
    }

    /// What stands between the names of one value. The default is `|`.
    pub fn alias_separator(self, alias_separator: char) -> Self {
        Self { alias_separator, ..self }
    }

    /// What marks a negative value. The default is `~`.
    pub fn negative_prefix(self, negative_prefix: char) -> Self {
        Self { negative_prefix, ..self }
    }

    /// Whether names and texts that differ only in case are different. By default they are not.
    pub fn case_sensitive(self, case_sensitive: bool) -> Self {
        Self { case_sensitive, ..self }
    }

    /// Whether slips that PICT lets pass are warnings, and not errors. A constraint or sub-model
    /// that names an unknown parameter is then dropped, and an unknown value equals nothing.
    pub fn lenient(self, lenient: bool) -> Self {
        Self { lenient, ..self }
    }
}
