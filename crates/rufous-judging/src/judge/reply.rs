//! Reads a model's reply. Anything but a whole answer on the scale is a failure, and never a grade.

use rufous_model::{JudgeApi, Scale};
use serde_json::Value;

const REASON_CHARACTERS_KEPT: usize = 1000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tokens {
    pub prompt: u64,
    pub completion: u64,
}

/// What a model has made of a pair.
#[derive(Debug, Clone, PartialEq)]
pub enum Rating {
    Grade {
        grade: f64,
        reason: Option<String>,
    },
    /// A reranker's score, which is yet to be mapped onto the scale.
    Score(f64),
}

/// Why a reply holds no grade. Most variants have what the model said.
#[derive(Debug, Clone, PartialEq)]
pub enum BadReply {
    OffScale(String),
    Refused(String),
    CutOff(String),
    /// The server cut the prompt short, at this many tokens.
    PromptCut(u64),
    Unreadable(String),
}

#[derive(Debug)]
pub struct Reply {
    pub rating: Result<Rating, BadReply>,
    pub tokens: Tokens,
}

impl BadReply {
    /// Returns the stable code by which failures are counted.
    pub fn code(&self) -> &'static str {
        match self {
            Self::OffScale(_) => "OFF_SCALE",
            Self::Refused(_) => "REFUSED",
            Self::CutOff(_) => "CUT_OFF",
            Self::PromptCut(_) => "PROMPT_CUT",
            Self::Unreadable(_) => "UNREADABLE",
        }
    }

    /// Explains it. What the model said comes last, and may be long.
    pub fn detail(&self) -> String {
        match self {
            Self::OffScale(said) => format!("the grade is off the scale: {said}"),
            Self::Refused(said) => format!("the model refused: {said}"),
            Self::CutOff(said) => {
                format!("the reply was cut off; raise `max_tokens` in the judge's `body`: {said}")
            }
            Self::PromptCut(tokens) => format!(
                "the server cut the prompt at {tokens} tokens; give it a larger context, or lower the judge's `maxCharacters`"
            ),
            Self::Unreadable(said) => format!("the reply holds no grade: {said}"),
        }
    }
}

impl Reply {
    pub fn read(body: &[u8], api: JudgeApi, scale: &Scale) -> Self {
        let answer: Value = serde_json::from_slice(body).unwrap_or_default();
        let count = |name: &str| answer["usage"][name].as_u64().map(|it| it.min(u32::MAX.into()));
        let completion = count("completion_tokens").unwrap_or(0);
        let prompt = count("prompt_tokens")
            .or(count("total_tokens").map(|it| it.saturating_sub(completion)));
        let rating = match api {
            JudgeApi::Chat => answer["choices"].get(0).map(|choice| grade(choice, scale)),
            JudgeApi::Rerank => score(&answer).map(|score| Ok(Rating::Score(score))),
        };
        let unreadable = || Err(BadReply::Unreadable(String::from_utf8_lossy(body).into_owned()));
        Self {
            rating: rating.unwrap_or_else(unreadable),
            tokens: Tokens { prompt: prompt.unwrap_or(0), completion },
        }
    }
}

fn grade(choice: &Value, scale: &Scale) -> Result<Rating, BadReply> {
    let content = choice["message"]["content"].as_str().unwrap_or_default().trim();
    if let Some(refusal) = choice["message"]["refusal"].as_str().filter(|it| !it.is_empty()) {
        return Err(BadReply::Refused(refusal.to_owned()));
    }
    match choice["finish_reason"].as_str() {
        Some("content_filter") => {
            return Err(BadReply::Refused("a content filter stopped it".into()));
        }
        Some("length") => return Err(BadReply::CutOff(content.to_owned())),
        _ => {}
    }
    // A server that ignores the schema lets a model put its JSON into a code fence.
    let unfenced = content.trim_start_matches("```json").trim_matches('`');
    let object: Value = unfenced.parse().unwrap_or_default();
    let written = &object["grade"];
    let grade = written.as_f64().or_else(|| written.as_str()?.trim().parse().ok());
    let grade = grade.ok_or_else(|| BadReply::Unreadable(content.to_owned()))?;
    if !scale.holds(grade) {
        return Err(BadReply::OffScale(written.to_string()));
    }
    let reason = object["reason"].as_str().map(str::trim).filter(|reason| !reason.is_empty());
    let reason = reason.map(|reason| reason.chars().take(REASON_CHARACTERS_KEPT).collect());
    Ok(Rating::Grade { grade: grade + 0.0, reason })
}

/// Finds the score of the one document that was sent, in either server's answer.
fn score(answer: &Value) -> Option<f64> {
    let results =
        [&answer["results"], &answer["data"], answer].into_iter().find_map(Value::as_array)?;
    let own = results.iter().find(|result| result["index"] == 0)?;
    own["relevance_score"].as_f64().or(own["score"].as_f64())
}

/// Returns whether a prompt of `bytes` for which a server counted `tokens` may have been cut to fit
/// its context. Ollama does that in silence, and then counts exactly the context's size.
pub fn may_be_context_size(tokens: u64, bytes: usize) -> bool {
    let bytes_per_token = bytes as f64 / tokens as f64;
    match tokens {
        0 => false,
        _ if tokens.is_multiple_of(512) => true,
        _ if tokens.is_power_of_two() => bytes_per_token > 4.5,
        _ => tokens > 256 && bytes_per_token > 8.0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(choice: Value) -> Result<f64, &'static str> {
        let body = json!({ "choices": [choice] }).to_string();
        match Reply::read(body.as_bytes(), JudgeApi::Chat, &Scale::default()).rating {
            Ok(Rating::Grade { grade, .. }) => Ok(grade),
            Ok(Rating::Score(_)) => panic!("a chat gives no score"),
            Err(bad) => Err(bad.code()),
        }
    }

    #[test]
    fn only_a_whole_answer_on_the_scale_is_a_grade() {
        for (content, expected) in [
            (r#"{"reason": "It fits.", "grade": 3}"#, Ok(3.0)),
            ("```json\n{\"grade\": \"0\"}\n```", Ok(0.0)),
            (r#"{"grade": 4}"#, Err("OFF_SCALE")),
            (r#"{"grade": -1}"#, Err("OFF_SCALE")),
            (r#"{"grade": "NaN"}"#, Err("OFF_SCALE")),
            (r#"{"grade": true}"#, Err("UNREADABLE")),
            (r#"{"grade": 1} {"grade": 3}"#, Err("UNREADABLE")),
            ("I give it 2 of 3.", Err("UNREADABLE")),
            ("2", Err("UNREADABLE")),
            ("", Err("UNREADABLE")),
        ] {
            assert_eq!(read(json!({ "message": { "content": content } })), expected, "{content}");
        }
        let message = json!({ "content": r#"{"grade": 2}"# });
        assert_eq!(read(json!({ "message": message, "finish_reason": "length" })), Err("CUT_OFF"));
        assert_eq!(
            read(json!({ "message": message, "finish_reason": "content_filter" })),
            Err("REFUSED")
        );
        assert_eq!(read(json!({ "message": { "refusal": "No." } })), Err("REFUSED"));
    }
}
