.PHONY: manual evidence

manual: kernels
	$(PYTHON) checks/manual/pages.py

# LOGS names further reports of native runs, such as migrations.
evidence: kernels
	$(PYTHON) checks/manual/pages.py --evidence $(LOGS)
