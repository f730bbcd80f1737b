"""DMoN: clusters of high modularity."""

from torch import nn

from pyagc.clusters import DMoNClusterHead
from pyagc.models.pooling import PoolingModel


class DMoN(PoolingModel):
    """Maximise the modularity of a soft partition: the loss is ``modularity + lam * collapse``.

    Tsitsulin, Palowitch, Perozzi and Müller, JMLR 2023, arXiv 2006.16904.

    Args:
        encoder: Maps ``(x, edge_index, ...)`` to ``[n, n_features]``.
        n_features: The width of the encoder's output.
        n_clusters: The number of clusters.
        lam: The weight of the penalty on unequal cluster sizes.

    Example:
        >>> import torch
        >>> from torch_geometric.data import Data
        >>> from pyagc.encoders import create_tuned_gnn
        >>> data = Data(x=torch.eye(4), edge_index=torch.tensor([[0, 1, 2, 3], [1, 0, 3, 2]]))
        >>> model = DMoN(create_tuned_gnn("gcn", 4, 8, num_layers=1), n_features=8, n_clusters=2)
        >>> optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
        >>> for epoch in range(20):
        ...     loss = model.train_full(data, optimizer, epoch, verbose=False)
        >>> model.infer_full(data).shape
        torch.Size([4])
    """

    _terms = "modularity", "collapse"

    def __init__(
        self, encoder: nn.Module, n_features: int, n_clusters: int, lam: float = 1.0
    ) -> None:
        super().__init__(encoder, DMoNClusterHead(n_clusters, n_features))
        self.lam = lam
