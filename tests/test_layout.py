import grimp
import networkx as nx


def test_no_modules_import_each_other():
    graph = grimp.build_graph("rlcore", "rlui", cache_dir=None)
    imports = nx.DiGraph({module: graph.find_modules_directly_imported_by(module) for module in graph.modules})
    assert [circle for circle in nx.strongly_connected_components(imports) if len(circle) > 1] == []
