"""One model a file: its equations, its loss and gradients, one training step, and a thin class."""

from ..base.checkpoints import Checkpoint
from ..base.estimator import Estimator, NotFitted
from ..base.loading import load
from ..base.options import option
from ..base.ranker import Ranker
from ..base.registry import MODELS, register
from ..base.topic_model import TopicModel
from ..moved import forward
from ..training import twins
from ..variational import KL_FORMS
from .constrained_poisson import ConstrainedPoisson
from .lda import LDA
from .nasm import NASM
from .nasm_baselines import AttentionBaseline, LSTMBaseline
from .nvdm import NVDM
from .over_replicated_softmax import OverReplicatedSoftmax
from .poisson import PoissonRBM
from .replicated_softmax import ReplicatedSoftmax
from .tied_nvdm import TiedNVDM
from .unigram import Unigram

for _model in (
    *(NVDM, TiedNVDM, ReplicatedSoftmax, OverReplicatedSoftmax),
    *(PoissonRBM, ConstrainedPoisson, LDA, Unigram),
    *(NASM, LSTMBaseline, AttentionBaseline),
):
    register(_model)

twins.remember(KL_FORMS)

forward(__name__)
