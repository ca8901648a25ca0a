//! What a caller may say about a table that is ambiguous.

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// The order of the parts of a date written in digits alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// `31/01/2024`
    DayFirst,
    /// `01/31/2024`
    MonthFirst,
    /// `24/01/31`
    YearFirst,
}

/// How to read a table. What is left unset is found from the text.
#[derive(Clone, Debug)]
pub struct Options {
    /// Lines to pass over at the top.
    pub skip: u64,
    /// The separator, an ASCII character. A space stands for any run of spaces and tabs.
    pub delimiter: Option<u8>,
    /// Further spellings of a missing value. A number matches however it is written.
    pub missing: Vec<String>,
    /// The decimal mark. Giving it also keeps `20240131` a number.
    pub decimal: Option<Decimal>,
    /// The order of day, month and year.
    pub date_order: Option<DateOrder>,
    /// Whether a column of two words, such as `dead` and `alive`, is read as 0 and 1 in alphabetical order.
    pub two_words: bool,
    /// Bytes of parsed values held in memory; the rest go to a temporary file.
    pub memory: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            skip: 0,
            delimiter: None,
            missing: Vec::new(),
            decimal: None,
            date_order: None,
            two_words: false,
            memory: 256 << 20,
        }
    }
}
