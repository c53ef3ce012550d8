"""convoy beside Flux and Argo CD, on one repository of many apps."""
