//! Asks the judge about one pair, and sees through its server's quirks.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use rufous_client::{JudgeSender, Outbound};
use rufous_judging::judge::{
    BadReply, Prompt, Question, Rating, Reply, RerankShape, Tokens, may_be_context_size,
};
use rufous_model::{Diagnostic, Failure, FailureKind, JudgeApi, Secrets};

const DETAIL_CHARACTERS: usize = 400;
/// Makes a prompt longer by a few tokens, to see whether the server counts them.
const PADDING: &str = "\n\nThat is the end of the query and of the document.";

pub(super) struct Answer {
    pub rating: Result<Rating, NoGrade>,
    pub tokens: Tokens,
}

/// Why a question has had no grade.
#[derive(Debug, Clone)]
pub(super) struct NoGrade {
    pub reason: String,
    pub detail: String,
    pub is_transient: bool,
    /// What to do, if every further question would fail in the same way.
    pub remedy: Option<&'static str>,
}

impl From<Failure> for NoGrade {
    fn from(Failure { kind, detail, is_transient }: Failure) -> Self {
        let remedy = match kind {
            FailureKind::Http(402 | 429) if !is_transient => Some("top up the judge's quota"),
            _ if kind.is_login_refusal() => Some("check the judge's key"),
            FailureKind::Http(404 | 405) | FailureKind::Redirect => {
                Some("check the judge's `model`, and its `url`, which usually ends in /v1")
            }
            FailureKind::Connect | FailureKind::Tls => {
                Some("start the judge's server, or check its `url`")
            }
            FailureKind::Unsendable => Some("check the judge's `headers`"),
            _ => None,
        };
        Self { reason: kind.to_string(), detail, is_transient, remedy }
    }
}

pub(super) struct Asker {
    pub prompt: Prompt,
    sender: JudgeSender,
    /// Whether the rerank server has turned out to want `texts`.
    wants_texts: AtomicBool,
    /// The most tokens that the server has counted in a prompt. Its context holds at least as many.
    most_tokens: AtomicU64,
    /// The size of its context, or 0 while that is unknown.
    context_tokens: AtomicU64,
}

impl Asker {
    pub fn new(
        prompt: Prompt,
        secrets: Secrets,
        outbound: &Outbound,
        longest_pause: Duration,
    ) -> Result<Self, Diagnostic> {
        Ok(Self {
            sender: JudgeSender::new(&prompt.judge, secrets, outbound, longest_pause)?,
            wants_texts: AtomicBool::new(false),
            most_tokens: AtomicU64::new(0),
            context_tokens: AtomicU64::new(prompt.judge.context_tokens.unwrap_or(0)),
            prompt,
        })
    }

    pub async fn ask(&self, question: &Question) -> Answer {
        if question.excerpt.is_empty() {
            let detail =
                format!("the document {:?} has no value for any name in `show`", question.id);
            let no_text =
                NoGrade { reason: "NO_TEXT".to_owned(), detail, is_transient: false, remedy: None };
            return Answer { rating: Err(no_text), tokens: Tokens::default() };
        }
        let Reply { mut rating, mut tokens } = match self.send(question, "").await {
            Ok(reply) => reply,
            Err(failure) => {
                return Answer { rating: Err(failure.into()), tokens: Tokens::default() };
            }
        };
        let counted = tokens.prompt;
        if self.prompt.judge.api == JudgeApi::Chat && self.was_cut(question, &mut tokens).await {
            rating = Err(BadReply::PromptCut(counted));
        }
        if let Ok(Rating::Grade { reason: Some(reason), .. }) = &mut rating {
            *reason = self.sender.redact(reason);
        }
        Answer { rating: rating.map_err(|bad| self.describe(&bad)), tokens }
    }

    fn describe(&self, bad: &BadReply) -> NoGrade {
        let detail = self.sender.redact(&bad.detail()).chars().take(DETAIL_CHARACTERS).collect();
        NoGrade { reason: bad.code().to_owned(), detail, is_transient: false, remedy: None }
    }

    /// Sends a question. A rerank server that refuses `documents` is tried with `texts`.
    async fn send(&self, question: &Question, padding: &str) -> Result<Reply, Failure> {
        let Prompt { judge, scale, .. } = &self.prompt;
        let post = |shape| self.sender.post(self.prompt.body(question, shape, padding));
        let wants_texts = self.wants_texts.load(Ordering::Relaxed);
        let mut body =
            post(if wants_texts { RerankShape::Texts } else { RerankShape::Documents }).await;
        let is_refused =
            body.as_ref().is_err_and(|it| matches!(it.kind, FailureKind::Http(400 | 422)));
        if judge.api == JudgeApi::Rerank
            && is_refused
            && !wants_texts
            && let Ok(answer) = post(RerankShape::Texts).await
        {
            self.wants_texts.store(true, Ordering::Relaxed);
            body = Ok(answer);
        }
        Ok(Reply::read(&body?, judge.api, scale))
    }

    /// Finds out whether the server has cut the prompt short. If its count of tokens looks like a
    /// context's size, a slightly longer prompt shows whether it is one. That adds to `tokens`.
    async fn was_cut(&self, question: &Question, tokens: &mut Tokens) -> bool {
        let counted = tokens.prompt;
        let is_longest = self.most_tokens.fetch_max(counted, Ordering::Relaxed) <= counted;
        match self.context_tokens.load(Ordering::Relaxed) {
            0 if is_longest && may_be_context_size(counted, self.prompt.length(question)) => {}
            0 => return false,
            context => return counted >= context,
        }
        let longer = match self.send(question, PADDING).await {
            Ok(reply) => reply.tokens,
            // A server that refuses a long prompt does not cut one.
            Err(failure) => return failure.kind != FailureKind::Http(400),
        };
        tokens.prompt += longer.prompt;
        tokens.completion += longer.completion;
        self.most_tokens.fetch_max(longer.prompt, Ordering::Relaxed);
        if longer.prompt <= counted {
            self.context_tokens.store(counted, Ordering::Relaxed);
        }
        longer.prompt <= counted
    }
}
