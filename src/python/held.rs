//! A scene that keeps its frame from one call to the next, until it is edited.

use self_cell::{MutBorrow, self_cell};

use crate::{Control, Frame, Method, Result, Scene, SceneFile, Settings, Watch};

self_cell!(
    struct Prepared {
        owner: MutBorrow<SceneFile>,
        #[not_covariant]
        dependent: Frame,
    }
);

enum State {
    Open(Box<SceneFile>),
    /// With the settings that it was prepared for, if any.
    Prepared(Box<Prepared>, Option<Box<Settings>>),
}

/// It is empty only while it changes from one state to the other.
pub struct Held(Option<State>);

impl Held {
    pub fn new(file: SceneFile) -> Self {
        Self(Some(State::Open(file.into())))
    }

    fn take(&mut self) -> SceneFile {
        match self.0.take() {
            Some(State::Open(file)) => *file,
            Some(State::Prepared(prepared, _)) => prepared.into_owner().into_inner(),
            None => SceneFile::new(Scene::new(), Settings::default()),
        }
    }

    /// Drops the frame. Trees stay, and the scene knows which of them an edit makes stale.
    pub fn open(&mut self) -> &mut SceneFile {
        if !matches!(self.0, Some(State::Open(_))) {
            *self = Self::new(self.take());
        }
        let Some(State::Open(file)) = &mut self.0 else { unreachable!("it has just been opened") };
        file
    }

    /// Lends a frame that can render with these settings or, without any, cast rays.
    pub fn with_frame<R>(
        &mut self,
        settings: Option<&Settings>,
        control: Control,
        work: impl FnOnce(&Frame) -> Result<R>,
    ) -> Result<R> {
        let is_ready =
            matches!(&self.0, Some(State::Prepared(_, own)) if settings.is_none() || own.as_deref() == settings);
        if !is_ready {
            self.prepare(settings, control)?;
        }
        let Some(State::Prepared(prepared, _)) = &self.0 else { unreachable!("it has just been prepared") };
        prepared.with_dependent(|_, frame| work(frame))
    }

    fn prepare(&mut self, settings: Option<&Settings>, control: Control) -> Result<()> {
        if let Some(Method::Radiosity(radiosity)) = settings.map(|settings| &settings.integrator) {
            self.open().scene.solve_radiosity(radiosity, Watch { control, after_pass: None })?;
        }
        let prepared = Prepared::try_new_or_recover(MutBorrow::new(self.take()), |file| {
            let scene = &mut file.borrow_mut().scene;
            match settings {
                Some(settings) => scene.prepare_for(settings),
                None => scene.prepare(),
            }
        });
        match prepared {
            Ok(prepared) => self.0 = Some(State::Prepared(prepared.into(), settings.cloned().map(Box::new))),
            Err((file, error)) => {
                *self = Self::new(file.into_inner());
                return Err(error);
            }
        }
        Ok(())
    }
}
