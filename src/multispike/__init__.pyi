from . import mixtures as mixtures
from .files.loading import load as load
from .fitting.fit import Fit as Fit
from .fitting.fit import fit as fit
from .methods.flow import SolverError as SolverError
from .model.spiked import Model as Model
from .model.starts import sample_start as sample_start
from .model.stiefel import sample_stiefel as sample_stiefel
from .model.theory import greedy_selection as greedy_selection
from .simulation.driver import Stop as Stop
from .simulation.ensembles import ensemble as ensemble
from .simulation.run import Run as Run
from .simulation.single import simulate as simulate
from .tensors.opening import open_tensor as open_tensor

__version__: str
