use std::io::{self, ErrorKind, Read};

/// All that a reader gives. Past the limit it stops, with [`ErrorKind::FileTooLarge`].
pub fn read_within(reader: &mut dyn Read, mebibytes: usize) -> io::Result<Vec<u8>> {
    let (mut bytes, limit) = (Vec::new(), mebibytes << 20);
    if reader.take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
        let cause = format!("it is larger than the limit of {mebibytes} MiB");
        return Err(io::Error::new(ErrorKind::FileTooLarge, cause));
    }
    Ok(bytes)
}

#[cfg(test)]
#[test]
fn the_limit_itself_is_read_and_an_endless_reader_is_not() {
    assert_eq!(read_within(&mut io::repeat(7).take(1 << 20), 1).unwrap().len(), 1 << 20);
    assert_eq!(read_within(&mut io::repeat(7), 1).unwrap_err().kind(), ErrorKind::FileTooLarge);
}
