//! A folder or bucket, addressed by `/`-joined keys.

mod create;
mod envelope;

use std::collections::HashMap;
use std::error::Error;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ListResult, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig};
use rufous_model::content_hash;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

use self::envelope::Unreadable;
pub(crate) use self::envelope::versioned_json;
use crate::StoreError;

/// A local folder or a cloud bucket that holds runs.
#[derive(Clone)]
pub struct Store {
    objects: Arc<dyn ObjectStore>,
    location: Arc<str>,
    /// Is set once a bucket has passed its test.
    has_conditional_writes: Arc<OnceCell<()>>,
}

impl Store {
    /// Opens a folder, or an `s3://`, `gs://` or `az://` URL with credentials from the environment.
    pub fn open(location: &str) -> Result<Self, StoreError> {
        let objects = match folder(location) {
            Some(folder) => local(&folder),
            None => cloud(location),
        };
        let objects = objects
            .map_err(|problem| StoreError::Location { location: location.to_owned(), problem })?;
        let location = location.trim_end_matches('/').into();
        Ok(Self { objects, location, has_conditional_writes: Arc::default() })
    }

    /// Opens a store like [`Self::open`], and creates its folder if that is missing.
    pub fn create(location: &str) -> Result<Self, StoreError> {
        if let Some(folder) = folder(location) {
            std::fs::create_dir_all(folder).map_err(|error| StoreError::Location {
                location: location.to_owned(),
                problem: format!("cannot make this folder: {}", explain(&error)),
            })?;
        }
        Self::open(location)
    }

    pub fn location(&self) -> &str {
        &self.location
    }

    /// Returns the location in a form that works from any working directory.
    pub fn absolute_location(&self) -> String {
        let absolute = folder(&self.location).and_then(|folder| std::path::absolute(folder).ok());
        absolute
            .map_or_else(|| self.location.to_string(), |path| path.to_string_lossy().into_owned())
    }

    /// Returns a key's full location, for messages.
    pub fn describe(&self, key: &str) -> String {
        format!("{}/{key}", self.location).trim_end_matches('/').to_owned()
    }

    fn path(&self, key: &str) -> Result<Path, StoreError> {
        Path::parse(key).map_err(|error| self.error("use", key, error.into()))
    }

    fn error(&self, action: &'static str, key: &str, error: object_store::Error) -> StoreError {
        if action == "read" && is_absent(&error) {
            return StoreError::NotFound { key: self.describe(key) };
        }
        StoreError::Io { action, key: self.describe(key), cause: explain(&error) }
    }

    pub(crate) fn damaged(&self, key: &str, cause: impl ToString) -> StoreError {
        StoreError::Damaged { key: self.describe(key), cause: cause.to_string() }
    }

    pub async fn get(&self, key: &str) -> Result<Bytes, StoreError> {
        let path = self.path(key)?;
        let bytes = async { self.objects.get(&path).await?.bytes().await };
        bytes.await.map_err(|error| self.error("read", key, error))
    }

    pub async fn size(&self, key: &str) -> Result<u64, StoreError> {
        Ok(self.head(key).await?.size)
    }

    pub(crate) async fn modified(&self, key: &str) -> Result<SystemTime, StoreError> {
        Ok(self.head(key).await?.last_modified.into())
    }

    pub(crate) async fn head(&self, key: &str) -> Result<ObjectMeta, StoreError> {
        self.objects.head(&self.path(key)?).await.map_err(|error| self.error("read", key, error))
    }

    pub async fn get_optional(&self, key: &str) -> Result<Option<Bytes>, StoreError> {
        match self.get(key).await {
            Err(StoreError::NotFound { .. }) => Ok(None),
            other => other.map(Some),
        }
    }

    /// Reads a file that has to be there, and to have this hash.
    pub(crate) async fn get_by_hash(&self, key: &str, hash: &str) -> Result<Bytes, StoreError> {
        let Some(bytes) = self.get_optional(key).await? else {
            return Err(self.damaged(key, "it is missing"));
        };
        if content_hash(&bytes) != hash {
            return Err(self.damaged(key, "its content does not match its hash"));
        }
        Ok(bytes)
    }

    pub(crate) async fn get_range(
        &self,
        key: &str,
        range: Range<u64>,
    ) -> Result<Bytes, StoreError> {
        self.objects
            .get_range(&self.path(key)?, range)
            .await
            .map_err(|error| self.error("read", key, error))
    }

    /// Writes a key atomically: readers see the old content or the new, never a mixture.
    pub async fn put(&self, key: &str, bytes: impl Into<Bytes>) -> Result<(), StoreError> {
        let written = self.objects.put(&self.path(key)?, bytes.into().into()).await;
        written.map(drop).map_err(|error| self.error("write", key, error))
    }

    pub(crate) async fn copy(&self, from: &str, to: &str) -> Result<(), StoreError> {
        let copied = self.objects.copy(&self.path(from)?, &self.path(to)?).await;
        copied.map_err(|error| self.error("copy", from, error))
    }

    /// Returns whether a copy is a hard link, which takes no room. That is so in a local folder.
    pub(crate) fn has_links(&self) -> bool {
        folder(&self.location).is_some()
    }

    /// Makes `to` a link to `from`, if that holds exactly these bytes. Returns whether it did.
    pub(crate) async fn link_if_equal(&self, from: &str, to: &str, bytes: &[u8]) -> bool {
        if !self.get(from).await.is_ok_and(|found| found == bytes) {
            return false;
        }
        // Linking a file onto itself would leave a temporary name behind.
        let files = [self.head(to).await, self.head(from).await];
        let [own, other] = files.map(|file| file.ok()?.e_tag);
        (own.is_some() && own == other) || self.copy(from, to).await.is_ok()
    }

    /// Deletes everything below a key.
    pub(crate) async fn delete_folder(&self, key: &str) -> Result<(), StoreError> {
        let path = self.path(key)?;
        if let Some(root) = folder(&self.location) {
            // Deleting key by key would leave the empty folders.
            return std::fs::remove_dir_all(root.join(key)).map_err(|error| StoreError::Io {
                action: "delete",
                key: self.describe(key),
                cause: explain(&error),
            });
        }
        let keys = self.objects.list(Some(&path)).map_ok(|object| object.location).boxed();
        let deleted = self.objects.delete_stream(keys).try_for_each(|_| async { Ok(()) }).await;
        deleted.map_err(|error| self.error("delete", key, error))
    }

    /// Deletes a key. It is not an error if the key does not exist.
    pub async fn delete(&self, key: &str) -> Result<(), StoreError> {
        match self.objects.delete(&self.path(key)?).await {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(self.error("delete", key, error)),
        }
    }

    async fn listing(&self, folder: &str) -> Result<ListResult, StoreError> {
        self.objects
            .list_with_delimiter(Some(&self.path(folder)?))
            .await
            .map_err(|error| self.error("list", folder, error))
    }

    /// Lists the names of the files directly in a folder, sorted.
    pub async fn list(&self, folder: &str) -> Result<Vec<String>, StoreError> {
        Ok(names(self.listing(folder).await?.objects.iter().map(|object| &object.location)))
    }

    /// Maps the name of each file directly in a folder to its size.
    pub(crate) async fn sizes(&self, folder: &str) -> Result<HashMap<String, u64>, StoreError> {
        let files = self.listing(folder).await?.objects.into_iter();
        Ok(files.filter_map(|it| Some((it.location.filename()?.to_owned(), it.size))).collect())
    }

    /// Lists the names of the folders directly in a folder, sorted.
    pub async fn folders(&self, folder: &str) -> Result<Vec<String>, StoreError> {
        Ok(names(self.listing(folder).await?.common_prefixes.iter()))
    }

    pub(crate) async fn get_optional_json<T: DeserializeOwned>(
        &self,
        key: &str,
    ) -> Result<Option<T>, StoreError> {
        match self.get_json(key).await {
            Err(StoreError::NotFound { .. }) => Ok(None),
            other => other.map(Some),
        }
    }

    pub(crate) async fn get_json<T: DeserializeOwned>(&self, key: &str) -> Result<T, StoreError> {
        envelope::parse(&self.get(key).await?).map_err(|why| match why {
            Unreadable::Damaged(cause) => self.damaged(key, cause),
            Unreadable::TooNew(version) => StoreError::TooNew { key: self.describe(key), version },
        })
    }
}

/// Iterates over an error and its causes.
fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

fn is_caused_by(error: &(dyn Error + 'static), kind: io::ErrorKind) -> bool {
    causes(error).filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|it| it.kind() == kind)
}

/// Returns whether an error means that the key does not exist. As in a bucket, that includes a key
/// below a file.
fn is_absent(error: &object_store::Error) -> bool {
    matches!(error, object_store::Error::NotFound { .. })
        || is_caused_by(error, io::ErrorKind::NotADirectory)
}

/// Puts an error into words. If a folder's permissions caused it, it says who needs them.
fn explain(error: &(dyn Error + 'static)) -> String {
    if !is_caused_by(error, io::ErrorKind::PermissionDenied) {
        return error.to_string();
    }
    format!(
        "{error}; the user who runs Rufous has to read and write there. In the container image \
         that is user 65532, so give it the volume with `chown -R 65532:65532`"
    )
}

fn names<'a>(paths: impl Iterator<Item = &'a Path>) -> Vec<String> {
    let mut names: Vec<_> = paths.filter_map(Path::filename).map(str::to_owned).collect();
    names.sort();
    names
}

fn folder(location: &str) -> Option<std::path::PathBuf> {
    match location.split_once("://") {
        None => Some(location.into()),
        Some(("file", _)) => url::Url::parse(location).ok()?.to_file_path().ok(),
        Some(_) => None,
    }
}

fn local(folder: &std::path::Path) -> Result<Arc<dyn ObjectStore>, String> {
    if let Err(error) = folder.metadata()
        && error.kind() == io::ErrorKind::PermissionDenied
    {
        return Err(explain(&error));
    }
    if !folder.is_dir() {
        return Err("there is no such folder".to_owned());
    }
    Ok(Arc::new(
        LocalFileSystem::new_with_prefix(folder)
            .map_err(|error| error.to_string())?
            .with_fsync(true),
    ))
}

fn cloud(location: &str) -> Result<Arc<dyn ObjectStore>, String> {
    let url = url::Url::parse(location).map_err(|error| error.to_string())?;
    let retry = RetryConfig {
        max_retries: 5,
        retry_timeout: Duration::from_secs(30),
        ..RetryConfig::default()
    };
    let bucket: object_store::Result<Box<dyn ObjectStore>> = match url.scheme() {
        "s3" => {
            let mut builder = AmazonS3Builder::from_env().with_url(location).with_retry(retry);
            // Kolibri's variable, spelt like EU_CENTRAL_1.
            if builder.get_config_value(&AmazonS3ConfigKey::Region).is_none()
                && let Ok(region) = std::env::var("AWS_S3_REGION")
                && !region.is_empty()
            {
                builder = builder.with_region(region.to_lowercase().replace('_', "-"));
            }
            let endpoints = [AmazonS3ConfigKey::Endpoint, AmazonS3ConfigKey::S3Endpoint]
                .map(|key| builder.get_config_value(&key));
            let is_plain =
                endpoints.iter().flatten().any(|endpoint| endpoint.starts_with("http://"));
            builder.with_allow_http(is_plain).build().map(|store| Box::new(store) as _)
        }
        "gs" => GoogleCloudStorageBuilder::from_env()
            .with_url(location)
            .with_retry(retry)
            .build()
            .map(|store| Box::new(store) as _),
        "az" | "abfs" | "abfss" => MicrosoftAzureBuilder::from_env()
            .with_url(location)
            .with_retry(retry)
            .build()
            .map(|store| Box::new(store) as _),
        _ => {
            return Err(
                "a store is a folder, or a URL that starts with s3://, gs:// or az://".to_owned()
            );
        }
    };
    let prefix = Path::from_url_path(url.path()).map_err(|error| error.to_string())?;
    Ok(Arc::new(PrefixStore::new(bucket.map_err(|error| error.to_string())?, prefix)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denied_permission_names_the_images_user() {
        let root = tempfile::tempdir().unwrap();
        let store = Store::open(root.path().to_str().unwrap()).unwrap();
        let message = |kind: io::ErrorKind| {
            let source = Box::new(io::Error::from(kind));
            let error = object_store::Error::Generic { store: "LocalFileSystem", source };
            store.error("write", "plan.json", error).to_string()
        };
        assert!(message(io::ErrorKind::PermissionDenied).contains("user 65532"));
        assert!(!message(io::ErrorKind::StorageFull).contains("65532"));
    }
}
