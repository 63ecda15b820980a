from .audit import write_audit_report as write_audit_report
from .check import write_check_report as write_check_report
from .diff import write_diff_report as write_diff_report
from .evaluation import write_evaluation_report as write_evaluation_report
from .page import claim_report as claim_report
