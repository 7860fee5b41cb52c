from . import plot as plot
from .chain.model import Chain as Chain
from .derivation import Derivation as Derivation
from .derivation import Step as Step
from .distribution import Distribution as Distribution
from .errors import ExactProbError as ExactProbError
from .errors import ParameterError as ParameterError
from .errors import TooLargeError as TooLargeError
from .limits import set_limits as set_limits
from .problem import Problem as Problem
from .problems.board.model import Board as Board
from .problems.fermat.chances import BetaPrior as BetaPrior
from .problems.fermat.model import Fermat as Fermat
from .problems.lonely_cards.model import LonelyCards as LonelyCards
from .problems.matching.model import Matching as Matching
from .problems.new21.model import New21 as New21
from .rendering.document import latex as latex
from .verification.judging.check import Check as Check
from .verification.judging.report import Report as Report
from .verification.simulation import SimulationReport as SimulationReport
from .verification.simulation import verify_simulation as verify_simulation
from .verification.verify import verify as verify

__version__: str
