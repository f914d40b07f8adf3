use pairwise_core::{Effort, Error, Model, Options, Value};

/// A refusal can be printed. A small model gets a suite that verifies and can be spelt.
pub fn exercise(model: Result<Model<Value>, Error>) {
    if let Err(error) = model.and_then(|model| solve(&model)) {
        assert!(!error.to_string().is_empty());
    }
}

fn solve(model: &Model<Value>) -> Result<(), Error> {
    if model.parameters().iter().map(|parameter| parameter.values().len()).sum::<usize>() > 30 {
        return Ok(());
    }
    model.warnings()?;
    let options = Options::default().effort(Effort::Fast);
    let (suite, mut speller) = (model.generate_with(&options)?, model.speller());
    assert!(model.verify(&suite, &options).expect("a suite can be judged").is_complete());
    suite.rows().try_for_each(|row| speller.spell(&row).map(drop))
}
