//! The hash chain: appending to it, checking it, and pruning its oldest rows.

use rusqlite::Row;

use crate::{EventId, Result, Time, Transaction};

const BATCH: i64 = 5000;

#[derive(Debug, PartialEq, Eq, serde::Serialize)]
#[serde(tag = "state", rename_all = "kebab-case")]
pub enum Verification {
    Intact {
        rows: i64,
        head: String,
    },
    /// The first row that is altered or missing, and the event that it belongs to if the row is there.
    Broken {
        row: i64,
        event: Option<EventId>,
    },
}

pub(crate) struct Content<'a> {
    pub(crate) kind: &'a str,
    pub(crate) event: Option<i64>,
    pub(crate) server: Option<&'a str>,
    pub(crate) tool: Option<&'a str>,
    pub(crate) body: &'a str,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Link {
    seq: i64,
    hash: Vec<u8>,
}

impl Transaction<'_> {
    pub fn verify(&self) -> Result<Verification> {
        let (anchor, head) = self.ends()?;
        let mut last = anchor.clone();
        // From before the anchor, so that a row put there is found.
        let mut after = i64::MIN;
        loop {
            let sql = "SELECT seq, time, type, event, server, tool, body, hash FROM record
                       WHERE seq > ?1 ORDER BY seq LIMIT ?2";
            let faults = self.rows(sql, (after, BATCH), |row| {
                let seq = row.get(0)?;
                let event = Some(EventId(row.get(3).ok().flatten().unwrap_or(seq)));
                if seq > last.seq + 1 {
                    return Ok(Some(Verification::Broken { row: last.seq + 1, event: None }));
                }
                let link = last.follow_to(row).filter(|link| link.seq == seq && seq <= head.seq);
                Ok(link.map(|link| last = link).is_none().then_some(Verification::Broken { row: seq, event }))
            })?;
            if faults.is_empty() {
                break;
            }
            if let Some(fault) = faults.into_iter().flatten().next() {
                return Ok(fault);
            }
            after = last.seq;
        }
        if last != head {
            return Ok(Verification::Broken { row: head.seq.min(last.seq + 1), event: None });
        }
        let head_hash = head.hash.iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(Verification::Intact { rows: head.seq - anchor.seq, head: head_hash })
    }

    /// Removes a batch of the oldest rows from before `cutoff`, and returns how many. Calls still under way stay.
    pub fn prune(&self, cutoff: Time) -> Result<usize> {
        let first = self.ends()?.0.seq + 1;
        let sql = "SELECT min(seq) FROM (
                       SELECT * FROM (SELECT seq FROM record WHERE seq < ?1 AND time >= ?2 ORDER BY seq LIMIT 1)
                       UNION ALL SELECT min(event) FROM writes WHERE lost IS NULL
                       UNION ALL SELECT min(event) FROM askers
                       UNION ALL SELECT ?1)";
        let kept: i64 = self.value(sql, (first + BATCH, cutoff))?.unwrap_or(first);
        let sql = "SELECT seq, hash FROM record WHERE seq < ?1 ORDER BY seq DESC LIMIT 1";
        let Some(anchor) = self.rows(sql, [kept], |row| Link::read(row, 0))?.pop() else { return Ok(0) };
        self.execute("UPDATE chain SET anchor_seq = ?1, anchor_hash = ?2", (anchor.seq, anchor.hash))?;
        self.execute("DELETE FROM record WHERE seq < ?1", [kept])
    }

    /// The position of the newest row.
    pub fn head(&self) -> Result<i64> {
        Ok(self.ends()?.1.seq)
    }

    pub(crate) fn append(&self, content: &Content<'_>) -> Result<i64> {
        let next = self.appended.borrow().as_ref().map(|last| last.next(self.now, content));
        let Link { seq, hash } = match next {
            Some(next) => next,
            None => self.ends()?.1.next(self.now, content),
        };
        let Content { kind, event, server, tool, body } = content;
        self.execute(
            "INSERT INTO record (seq, time, type, event, server, tool, body, hash)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            (seq, self.now, kind, event, server, tool, body, &hash),
        )?;
        self.appended.replace(Some(Link { seq, hash }));
        Ok(seq)
    }

    pub(crate) fn store_head(&self) -> Result<()> {
        let Some(Link { seq, hash }) = self.appended.take() else { return Ok(()) };
        self.execute("UPDATE chain SET head_seq = ?1, head_hash = ?2", (seq, hash)).map(drop)
    }

    fn ends(&self) -> Result<(Link, Link)> {
        let sql = "SELECT anchor_seq, anchor_hash, head_seq, head_hash FROM chain";
        let mut ends = self.rows(sql, (), |row| Ok((Link::read(row, 0)?, Link::read(row, 2)?)))?;
        let (anchor, stored_head) = ends.pop().ok_or(rusqlite::Error::QueryReturnedNoRows)?;
        Ok((anchor, self.appended.borrow().clone().unwrap_or(stored_head)))
    }
}

impl Link {
    fn read(row: &Row<'_>, column: usize) -> rusqlite::Result<Self> {
        Ok(Self { seq: row.get(column)?, hash: row.get(column + 1)? })
    }

    fn next(&self, time: Time, content: &Content<'_>) -> Self {
        let seq = self.seq + 1;
        let mut input = Vec::with_capacity(content.body.len() + 256);
        input.extend(&self.hash);
        for number in [seq, time.0, content.event.unwrap_or(-1)] {
            input.extend(number.to_le_bytes());
        }
        // With its length before each text, no two rows give the same input.
        for text in [Some(content.kind), content.server, content.tool, Some(content.body)] {
            input.extend(text.map_or(u64::MAX, |text| text.len() as u64).to_le_bytes());
            input.extend(text.unwrap_or_default().as_bytes());
        }
        Self { seq, hash: blake3::hash(&input).as_bytes().into() }
    }

    /// The link that a stored row makes, if the row is what was written after this one.
    fn follow_to(&self, row: &Row<'_>) -> Option<Self> {
        let text = |column| row.get_ref(column).ok()?.as_str_or_null().ok();
        let content =
            Content { kind: text(2)??, event: row.get(3).ok()?, server: text(4)?, tool: text(5)?, body: text(6)?? };
        let link = self.next(row.get(1).ok()?, &content);
        (row.get_ref(7).ok()?.as_blob().ok()? == link.hash).then_some(link)
    }
}
