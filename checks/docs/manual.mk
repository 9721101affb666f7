.PHONY: manual evidence

manual: kernels
	$(PYTHON) checks/docs/pages.py

# LOGS names further reports of native runs, such as migrations.
evidence: kernels
	$(PYTHON) checks/docs/pages.py --evidence $(LOGS)
